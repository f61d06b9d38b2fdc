import EarshotCore
import EarshotLinux
import EarshotTLS
import FoundationEssentials
import Glibc
import TestSupport
import Testing

@Suite final class IdentityTests: Sendable {
  /// The first test key of RFC 8032.
  private static let known: String = """
    earshot-identity 1
    ed25519 9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60
    id 21fe31dfa154a261626bf854046fd227

    """

  private let folder: String = "/tmp/earshot-test-\(UUID())"
  private var path: String { "\(folder)/identity" }

  init() throws { try Files.makeFolders(folder) }
  deinit { try? FileManager.default.removeItem(atPath: folder) }

  @Test func aSignatureHoldsForItsKeyAndMessageAlone() throws {
    let identity = try Identity(exported: Self.known)
    let (key, signature) = (PeerKey(bytes: identity.key.bytes), identity.signature(of: [1, 2]))
    #expect(key == identity.key && key.hasSigned([1, 2], with: signature))
    #expect(!key.hasSigned([1], with: signature) && !key.hasSigned([1, 2], with: []))
    #expect(
      try !Identity().key.hasSigned([1, 2], with: signature) && !PeerKey(bytes: []).hasSigned([1, 2], with: signature))
  }

  @Test func theFirstFormatStaysReadable() throws {
    let identity = try Identity(exported: Self.known)
    #expect(Hex.encode(identity.key.bytes) == "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a")
    #expect(identity.key.id.bytes == Array(SHA256.hash(identity.key.bytes).prefix(16)))
    #expect(identity.exported == Self.known)
  }

  @Test func freshIdentitiesDifferAndSurviveExport() throws {
    let identity = try Identity()
    #expect(try Identity().key != identity.key)
    #expect(try Identity(exported: identity.exported).key == identity.key)
  }

  @Test func racingCreatorsAllGetOneIdentityInAPrivateFile() async throws {
    let path = "\(folder)/new/identity"
    let keys = try await withThrowingTaskGroup(of: PeerKey.self) { group in
      for _ in 0..<8 { group.addTask { try await runBlocking { try Identity.stored(at: path).key } } }
      return try await group.reduce(into: Set<PeerKey>()) { $0.insert($1) }
    }
    #expect(try keys == [Identity.stored(at: path).key])
    #expect(try Files.list("\(folder)/new") == ["identity"])
    var status = stat()
    #expect(stat(path, &status) == 0 && status.st_mode & 0o777 == 0o600)
  }

  @Test func aDamagedFileIsReportedAndKept() throws {
    let known = Self.known
    let damaged = [
      "", "junk", String(known.prefix(60)), known.replacing("9d61", with: "9d62"), known + "more",
      known.replacing("identity 1", with: "identity 0"), String(repeating: known, count: 100),
    ]
    for contents in damaged {
      let error = try failureToLoad(contents)
      #expect(error.code == .storage)
      #expect(error.message.contains("\(path) is damaged; restore it"))
    }
  }

  @Test func aNewerFileIsReportedAndKept() throws {
    let error = try failureToLoad("earshot-identity 2\nsomething else\n")
    #expect(error.code == .incompatible)
    #expect(error.message.contains(path) && error.message.contains("upgrade"))
  }

  @Test func aPathThatCannotHoldAFileIsReported() throws {
    try Files.writeAtomically([], to: path)
    for unusable in [folder, "\(path)/below"] {
      let error = thrown(EarshotError.self) { try Identity.stored(at: unusable) }
      #expect(error?.code == .storage)
    }
  }

  @Test func hashingInPiecesGivesTheStandardDigest() {
    var hasher = SHA256()
    for piece in ["a", "", "bc"] { hasher.update(Array(piece.utf8)) }
    let (first, second) = (Hex.encode(hasher.finalize()), Hex.encode(hasher.finalize()))
    #expect(first == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")
    #expect(second == "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855")
  }

  private func failureToLoad(_ contents: String) throws -> EarshotError {
    try Files.writeAtomically(Array(contents.utf8), to: path)
    let error = try #require(thrown(EarshotError.self) { try Identity.stored(at: path) })
    #expect(try Files.read(path) == Array(contents.utf8))
    return error
  }
}
