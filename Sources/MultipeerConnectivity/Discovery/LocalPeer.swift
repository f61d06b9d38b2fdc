internal import Earshot
import Foundation

/// What the sessions, advertisers and browsers of one local `MCPeerID` share.
final class LocalPeer: @unchecked Sendable {
  let id: PeerID
  let callbacks: CallbackQueue = CallbackQueue()
  /// Tests put an in-memory network here.
  var makeTransports: @Sendable () -> [any Transport] = { Node.standardTransports() }

  /// Those in use, so that a restored copy of an ID shares its nodes with the original.
  nonisolated(unsafe) private static var all: [PeerID: Weak<LocalPeer>] = [:]
  private let name: String
  private let identity: Result<Identity, MCError>
  private var stations: [String: Station] = [:]

  private init(id: PeerID, name: String, identity: Result<Identity, MCError>) {
    (self.id, self.name, self.identity) = (id, name, identity)
    let reference = Weak<LocalPeer>()
    reference.value = self
    synchronized { Self.all[id] = reference }
  }

  deinit { synchronized { if Self.all[id]?.value == nil { Self.all[id] = nil } } }

  static func create(named name: String) -> LocalPeer {
    let identity = Result { try Identity() }.mapError(MCError.init(wrapping:))
    let id = (try? identity.get().key.id) ?? PeerID(digest: (0..<PeerID.byteCount).map { _ in .random(in: 0...255) })
    return LocalPeer(id: id, name: name, identity: identity)
  }

  static func of(_ peerID: MCPeerID) -> LocalPeer {
    synchronized {
      peerID.local ?? all[peerID.id]?.value
        ?? LocalPeer(
          id: peerID.id, name: peerID.displayName,
          identity: Result { try KeyStore.standard.identity(of: peerID.id) }.mapError(MCError.init(wrapping:)))
    }
  }

  func keepKey() {
    do {
      try KeyStore.standard.keep(identity.get())
    } catch {
      warn("the archived MCPeerID of \(name) will not work on the next run: \(MCError(wrapping: error))")
    }
  }

  func station(for serviceType: String) throws -> Station {
    try synchronized {
      if let station = stations[serviceType] { return station }
      let node = try Node(name: name, serviceType: serviceType, identity: identity.get(), transports: makeTransports())
      let station = Station(node: node, callbacks: callbacks)
      stations[serviceType] = station
      return station
    }
  }
}
