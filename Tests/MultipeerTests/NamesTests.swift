import Earshot
import Testing

@testable import MultipeerConnectivity

struct NamesTests {
  @Test func anIDIsItsKeyAndSurvivesAnArchive() throws {
    let id = try #require(PeerID("0102030405060708090a0b0c0d0e0f10"))
    let peer = MCPeerID(Peer(id: id, name: try DisplayName("Zoë <&> \u{1b}")))
    #expect(peer.hashValue == 0x0102_0304_0506_0708)
    #expect(MCPeerID(displayName: "ada") != MCPeerID(displayName: "ada"))
    let archive = try NSKeyedArchiver.archivedData(withRootObject: peer, requiringSecureCoding: true)
    let restored = try NSKeyedUnarchiver.unarchivedObject(ofClass: MCPeerID.self, from: archive)
    #expect(restored == peer && restored?.displayName == peer.displayName)
  }

  @Test func aKeyIsFoundOnlyWhereItWasKept() throws {
    let store = KeyStore(folder: FileManager.default.temporaryDirectory.appendingPathComponent("keys-\(UUID())"))
    defer { try? FileManager.default.removeItem(at: store.folder) }
    let (identity, other) = (try Identity(), try Identity())
    for _ in 0..<2 { try store.keep(identity) }
    #expect(try store.identity(of: identity.key.id).exported == identity.exported)
    #expect(code { _ = try store.identity(of: other.key.id) } == .invalidParameter)
    let files = try FileManager.default.contentsOfDirectory(at: store.folder, includingPropertiesForKeys: nil)
    #expect(files.count == 1)
    #expect(throws: EarshotError.self) { try other.store(at: files[0].path) }
  }

  @Test func errorsHaveApplesNumbersAndCanBeCaughtByCode() {
    let codes = [
      MCError.unknown, MCError.notConnected, MCError.invalidParameter, MCError.unsupported, MCError.timedOut,
      MCError.cancelled, MCError.unavailable,
    ]
    #expect(codes.map(\.rawValue) == Array(0...6))
    let error: any Error = MCError(wrapping: EarshotError(.timedOut, "too slow"))
    #expect(MCError.timedOut ~= error && !(MCError.cancelled ~= error))
    #expect(((error as NSError).domain, (error as NSError).code) == (MCErrorDomain, 4))
    #expect(error.localizedDescription == "too slow")
  }
}
