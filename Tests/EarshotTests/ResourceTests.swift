import EarshotLinux
import Glibc
import Testing

@testable import Earshot

@Suite(.timeLimit(.minutes(2)))
struct ResourceTests {
  private static let block = TreeRecord.blockBytes

  @Test(arguments: [0, 1, block, 3 * block + 7])
  func aFileArrivesWholeAndReplacesNothing(size: Int) async throws {
    let pair = try await Pair()
    let source = try pair.write(pattern(size), to: "notes.tar.gz")
    let paths = [try await pair.transfer(source), try await pair.transfer(source)]
    #expect(paths == ["\(pair.downloads)/notes.tar.gz", "\(pair.downloads)/notes (1).tar.gz"])
    #expect(try paths.map(contents) == [pattern(size), pattern(size)])
    #expect(try Files.list(pair.downloads).count == 2)
  }

  @Test func aFolderKeepsItsShapeItsLinksAndAnyName() async throws {
    let pair = try await Pair()
    let odd = String(fileSystemBytes: [0xFF, 0x0A, 0x1B, 0x2D, 0xC3])
    try pair.write([1], to: "tree/deep/\(odd)")
    try pair.write([], to: "tree/empty file")
    try Files.makeFolders("\(pair.root)/tree/empty folder")
    symlink("../empty file", "\(pair.root)/tree/deep/link")
    let saved = try await pair.transfer("\(pair.root)/tree/")
    #expect(try Files.list(saved) == ["deep", "empty file", "empty folder"])
    #expect(try contents(of: "\(saved)/deep/\(odd)") == [1])
    #expect(try OpenFile.workingFolder.linkTarget(of: Array("\(saved)/deep/link".utf8)) == Array("../empty file".utf8))
  }

  @Test(arguments: [("../../escape", "escape"), ("/etc/passwd", "passwd"), ("..", "unnamed"), ("a\0b", "a_b")])
  func aNameCannotLeaveTheFolder(offered: String, saved: String) async throws {
    let pair = try await Pair()
    #expect(try await pair.transfer(pair.write([1], to: "file"), named: offered) == "\(pair.downloads)/\(saved)")
  }

  @Test func aNumberedNameStillFits() {
    let name = FinalName(Array((String(repeating: "é", count: 125) + "a.txt").utf8), isFolder: false).candidate(12)
    #expect(String(validating: name, as: UTF8.self) == String(repeating: "é", count: 123) + " (12).txt")
  }

  @Test(arguments: ["/etc", "../..", "deep/../.."])
  func aLinkThatMayLeadOutsideIsRefusedOnBothSides(target: String) async throws {
    let pair = try await Pair()
    try Files.makeFolders("\(pair.root)/tree")
    symlink(target, "\(pair.root)/tree/link")
    #expect(await failure { _ = try await Resource(path: "\(pair.root)/tree") }?.code == .invalidArgument)
    try expectRefusal(of: TreeEntry(depth: 1, kind: .link, name: [65], target: Array(target.utf8)), in: pair.root)
  }

  @Test(arguments: ["..", ".", "", "a/b", "/tmp"])
  func anEntryWithAnUnsafeNameIsRefused(name: String) async throws {
    let pair = try await Pair()
    try expectRefusal(of: TreeEntry(depth: 1, kind: .file, name: Array(name.utf8)), in: pair.root)
  }

  private func expectRefusal(of entry: TreeEntry, in root: String) throws {
    let header = ResourceOffer.Header(id: "", name: [], size: 0, entryCount: 2, isFolder: true, context: [])
    let folder = try OpenFile.workingFolder.openFolder(Array(root.utf8))
    let writer = TreeWriter([120], in: folder, expecting: header)
    try writer.apply(.entry(TreeEntry(depth: 0, kind: .folder)))
    #expect(throws: EarshotError.self) { try writer.apply(.entry(entry)) }
    #expect(try Files.list("\(root)/x").isEmpty)
  }

  @Test(arguments: [true, false])
  func whatIsLeftOfAnAttemptIsUsedOnlyIfItIsSound(isSound: Bool) async throws {
    let pair = try await Pair()
    let bytes = pattern(4 * Self.block)
    for name in ["a", "b", "c"] { try pair.write(bytes, to: "tree/\(name)") }
    let resource = try await Resource(path: "\(pair.root)/tree")
    let hidden = PartialResource(id: resource.fingerprint, from: pair.nodes[0].id, in: pair.downloads)
    let item = "downloads/\(String(fileSystemBytes: hidden.name))/item"
    try pair.write(isSound ? bytes : [0] + bytes.dropFirst(), to: "\(item)/a")
    try pair.write(Array(bytes.prefix(2 * Self.block + 5)), to: "\(item)/b")

    async let sent: Void = pair.sender.send(resource, to: pair.receiverID)
    let start = Promise<Int>()
    let saved = try await pair.nextOffer().save(in: pair.downloads, progress: { start.fulfil($0.doneBytes) })
    try await sent
    #expect(start.current == (isSound ? 6 * Self.block : 0))
    #expect(try ["a", "b", "c"].map { try contents(of: "\(saved)/\($0)") } == [bytes, bytes, bytes])
  }

  @Test(arguments: ["nothing", "a byte", "a name"])
  func aCopyResumesFromItsAuthorsPartAndIsSavedOnlyIfItHasTheHash(changed: String) async throws {
    let pair = try await Pair()
    let (bytes, author) = (pattern(3 * Self.block), PeerID(digest: pattern(16)))
    try pair.write(bytes, to: "original/a")
    try pair.write(changed == "a byte" ? bytes.dropLast() + [0] : bytes, to: changed == "a name" ? "copy/b" : "copy/a")
    let hash = try await Resource(path: "\(pair.root)/original").contentHash()
    let hidden = PartialResource(id: "1", from: author, in: pair.downloads)
    try pair.write(Array(bytes.prefix(Self.block)), to: "downloads/\(String(fileSystemBytes: hidden.name))/item/a")

    async let sent = failure {
      try await pair.sender.send(Resource(path: "\(pair.root)/copy"), to: pair.receiverID, id: "1")
    }
    let (offer, start) = (try await pair.nextOffer(), Promise<Int>())
    let error = await failure {
      try await offer.save(
        in: pair.downloads, copyOf: (author, hash), progress: { start.fulfil($0.doneBytes) }, record: { _ in },
        renamed: { _, _ in })
    }
    #expect(start.current == (changed == "a name" ? 0 : Self.block))
    #expect(
      await [error?.code, sent?.code] == (changed == "nothing" ? [nil, nil] : [.protocolViolation, .cancelled]))
    #expect(try Files.list(pair.downloads) == (changed == "nothing" ? ["copy"] : []))
  }

  @Test func aSourceThatChangesIsAnErrorOnBothSides() async throws {
    let pair = try await Pair()
    let resource = try await Resource(path: pair.write([1], to: "file"))
    async let sent = failure { try await pair.sender.send(resource, to: pair.receiverID) }
    let offer = try await pair.nextOffer()
    try pair.write([2, 3], to: "file")
    #expect(await failure { try await offer.save(in: pair.downloads) }?.message.contains("changed") == true)
    #expect(await sent?.code == .storage)
    #expect(try Files.list(pair.downloads).isEmpty)
  }

  @Test func theSenderHearsOfADeclineACancellationAndAFolderThatCannotBeUsed() async throws {
    let pair = try await Pair()
    let source = try pair.write([1], to: "file")
    func outcome(_ answer: (ResourceOffer) async -> Void) async throws -> EarshotError? {
      async let sent = failure { try await pair.sender.sendResource(at: source, to: pair.receiverID) }
      let offer = try await pair.nextOffer()
      await answer(offer)
      return await sent
    }
    #expect(try await outcome { $0.decline(reason: "no") } == EarshotError(.declined, "no"))
    let blocked = try await outcome { _ = try? await $0.save(in: source) }
    #expect(blocked?.message == "the receiver cannot store it: a file is in the folder's place")
    let cancelled = try await outcome { offer in
      _ = await Task {
        withUnsafeCurrentTask { $0?.cancel() }
        return try await offer.save(in: pair.downloads)
      }.result
    }
    #expect(cancelled == EarshotError(.cancelled, "the receiver cancelled"))
  }

  @Test func anOfferEndsWhenItExpiresOrIsCancelled() async throws {
    let pair = try await Pair()
    let resource = try await Resource(path: pair.write([1], to: "file"))
    let sending = Task { try await pair.sender.send(resource, to: pair.receiverID) }
    let offer = try await pair.nextOffer()
    sending.cancel()
    #expect(await offer.ended()?.message == "the sender cancelled")
    let late = await failure { try await pair.sender.send(resource, to: pair.receiverID, timeout: .milliseconds(20)) }
    #expect(late?.code == .timedOut)
    #expect(try await pair.nextOffer().ended()?.message == "the offer has expired")
  }

  @Test func anyBytesSurviveBeingAString() {
    let samples: [[UInt8]] = [[], [0x80], [0xC3], [0xF4, 0x8F, 0xBF, 0xBF], [0xED, 0xA0, 0x80], Array("é🙂/".utf8)]
    for bytes in samples + samples.flatMap({ first in samples.map { first + $0 } }) {
      #expect(String(fileSystemBytes: bytes).fileSystemBytes == bytes)
    }
    #expect(String(fileSystemBytes: Array("é🙂".utf8)) == "é🙂")
  }
}
