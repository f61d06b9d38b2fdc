import Earshot
import EarshotLinux
import EarshotTesting
import FoundationEssentials
import Glibc
import Testing

/// Two connected nodes on a memory network, and a folder that goes with them.
final class Pair: Sendable {
  let network = MemoryNetwork()
  let root = "\(FileManager.default.temporaryDirectory.path)/earshot-test-\(UUID())"
  let nodes: [Node]
  let sender: Session
  let receiver: Session

  var downloads: String { "\(root)/downloads" }
  var receiverID: PeerID { nodes[1].id }

  init(isSlow: Bool = false) async throws {
    var kind = LinkKind.memory
    kind.slowSpeed = isSlow ? 45_000 : nil
    nodes = try ["ada", "bob"].map { [network] name in
      try Node(name: name, serviceType: "test", identity: TestIdentity(), transports: [network.transport(kind: kind)])
    }
    (sender, receiver) = (Session(nodes[0], name: "test"), Session(nodes[1], name: "test"))
    sender.remember(Peer(id: nodes[1].id, name: nodes[1].name))
    receiver.remember(Peer(id: nodes[0].id, name: nodes[0].name))
    try Advertiser(nodes[1]).start()
    try Browser(nodes[0]).start()
    for session in [sender, receiver] {
      for await case .connected in session.events { break }
    }
    try Files.makeFolders(root)
  }

  deinit { try? OpenFile.workingFolder.remove(root.fileSystemBytes) }

  @discardableResult
  func write(_ bytes: [UInt8], to name: String) throws -> String {
    let path = "\(root)/\(name)"
    try OpenFile.workingFolder.makeFolders(Files.parent(of: path).fileSystemBytes)
    try OpenFile.workingFolder.open(path.fileSystemBytes, O_WRONLY | O_CREAT | O_TRUNC).write(bytes[...], at: 0)
    return path
  }

  func nextOffer() async throws -> ResourceOffer {
    for await case .resource(let offer) in receiver.events { return offer }
    throw CancellationError()
  }

  func transfer(_ path: String, named name: String? = nil) async throws -> String {
    async let sent: Void = sender.sendResource(at: path, named: name, to: receiverID)
    let saved = try await nextOffer().save(in: downloads)
    try await sent
    return saved
  }
}

func contents(of path: String) throws -> [UInt8] {
  let file = try OpenFile.workingFolder.open(path.fileSystemBytes, O_RDONLY)
  return try file.read(file.status().st_size, at: 0)
}

/// Bytes in which no two blocks are alike.
func pattern(_ count: Int) -> [UInt8] {
  let unit = (0..<251).map { UInt8($0 + 1) }
  return Array(Array(repeatElement(unit, count: count / unit.count + 1)).reduce(into: []) { $0 += $1 }.prefix(count))
}

func failure(of body: () async throws -> Void) async -> EarshotError? {
  do { try await body() } catch { return error as? EarshotError }
  return nil
}
