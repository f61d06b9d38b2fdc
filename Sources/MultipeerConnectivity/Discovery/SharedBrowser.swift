internal import Earshot
import Foundation

/// A node takes one browser, and Apple's API any number. This runs the one for as long as any of them listens.
final class SharedBrowser: @unchecked Sendable {
  /// The info is nil when the peer is lost.
  typealias Listener = (MCPeerID, _ info: [String: String]?) -> Void

  private struct Sighting: Equatable {
    let peer: Peer
    let info: [String: String]
  }

  /// Radios search without pause for this long after a start, when somebody is likely to be waiting.
  private static let eagerSearch: Duration = .seconds(30)

  private let node: Node
  private let callbacks: CallbackQueue
  private var listeners: [UUID: Listener] = [:]
  private var inReach: [PeerID: Sighting] = [:]
  private var run: Subscription?

  init(node: Node, callbacks: CallbackQueue) { (self.node, self.callbacks) = (node, callbacks) }

  func subscribe(_ listener: @escaping Listener) throws -> Subscription {
    try synchronized {
      run = try run ?? start()
      let ticket = UUID()
      listeners[ticket] = listener
      for sighting in inReach.values { listener(MCPeerID(sighting.peer), sighting.info) }
      return Subscription {
        synchronized {
          self.listeners[ticket] = nil
          if self.listeners.isEmpty { (self.run, self.inReach) = (nil, [:]) }
        }
      }
    }
  }

  /// Tells the listeners what has changed about a peer. It asks the node, so an event that is out of date does no harm.
  func refresh(_ id: PeerID) {
    synchronized {
      guard run != nil else { return }
      let now = node.peer(id).flatMap { peer in node.discoveryInfo(of: id).map { Sighting(peer: peer, info: $0) } }
      let before = inReach[id]
      guard now != before else { return }
      inReach[id] = now
      for listener in listeners.values {
        if let before { listener(MCPeerID(before.peer), nil) }
        if let now { listener(MCPeerID(now.peer), now.info) }
      }
    }
  }

  private func start() throws -> Subscription {
    let browser = Browser(node)
    try browser.start()
    let search = Task { try await browser.searchHard { try await Task.sleep(for: Self.eagerSearch) } }
    let reading = Task {
      for await event in browser.events {
        switch event {
        case .found(let peer, _), .lost(let peer): refresh(peer.id)
        }
        await callbacks.drain()
      }
    }
    return Subscription {
      search.cancel()
      reading.cancel()
      browser.stop()
    }
  }
}
