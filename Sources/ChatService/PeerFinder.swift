import ChatCore
import Earshot
import EarshotLinux

/// Passes on the node's news of peers and links, and searches when a command asks.
@MainActor
final class PeerFinder {
  /// A service that has only just started would otherwise always list nobody.
  private static let firstLook: Duration = .milliseconds(300)

  private let loop: Loop
  private let node: Node
  private let browser: Browser
  private let events: Events<NodeEvent>
  private let startedAt: Instant = Reactor.shared.now
  private var redialling: Set<String> = []

  init(loop: Loop, node: Node, browser: Browser) {
    (self.loop, self.node, self.browser, events) = (loop, node, browser, node.events())
  }

  private var directory: Directory { loop.core.directory }

  func read() async {
    for await event in events {
      switch event {
      case .peer(let report): loop.post(.peer(report))
      case .link(let report):
        let link = directory.summary(of: report)
        loop.log.record(link)
        // It is dialled at each of its addresses, and one notice is enough.
        if report.cause.error == .identityClash, node.identityClashes.count == 1 {
          loop.notice("Warning: \(link.reason).", .warning)
        }
        if link.peer != nil { loop.feed.publish(.link(link)) }
      case .transport(let report):
        loop.log.record(report)
        if report.status.state == .up { redialTypedAddresses() }
      case .notice(let id, let text): loop.notice(id.map { "\(directory.ref($0).label): \(text)" } ?? text)
      }
    }
  }

  func search(for duration: Duration) async throws {
    if duration > .zero {
      redialTypedAddresses()
      try await browser.searchHard { try await Task.sleep(for: duration) }
    }
    if case let rest = startedAt + Self.firstLook - Reactor.shared.now, rest > .zero { try await Task.sleep(for: rest) }
  }

  /// Searches until somebody matches; nil if nobody does in time.
  func find(_ name: String, by deadline: Instant) async throws -> NamedPeer? {
    let query = try PeerQuery(name)
    if let peer = try query.match(among: directory.everyone) { return peer }
    redialTypedAddresses()
    return try await browser.searchHard(for: name) {
      try await loop.handled.wait(atMost: deadline - Reactor.shared.now, on: Reactor.shared) {
        try query.match(among: directory.everyone)
      }
    }
  }

  /// Searches until `isReached` holds, and says whether it did in time.
  func search(atMost timeout: Duration, until isReached: () -> Bool) async throws -> Bool {
    if isReached() { return true }
    return try await browser.searchHard {
      try await loop.handled.wait(atMost: timeout, on: Reactor.shared) { isReached() ? true : nil } ?? false
    }
  }

  func connect(to address: String) async throws -> PeerRef {
    do {
      let peer = try await node.connect(to: address)
      try loop.ask(.reached(peer.id, atTypedAddress: address))
      return directory.ref(peer.id, calling: peer.name)
    } catch let error as EarshotError {
      if error == .identityClash { throw Failure(.refused, ServiceFault.identityClash(at: address).reason) }
      throw Failure(Failure(error).kind, "\(error); `earshot links` on the other machine shows its addresses")
    }
  }

  private func redialTypedAddresses() {
    for (address, id) in (try? loop.core.database.peers.typedAddresses()) ?? []
    where directory.state(of: id) == .away && redialling.insert(address).inserted {
      Task {
        _ = try? await node.connect(to: address)
        redialling.remove(address)
      }
    }
  }
}
