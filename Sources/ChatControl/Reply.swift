/// What the service answers.
package enum Reply: Codable, Sendable {
  case done
  case failure(Failure)
  case status(ServiceStatus)
  /// If nobody is in reach, the hints say why that may be.
  case peers([PeerSummary], hints: [String])
  case code(PeerRef, code: String)
  case paired(PeerRef, code: String)
  case peer(PeerRef)
  case left(PeerRef, undelivered: Int)
  case queued(to: PeerRef, [Ticket])
  /// Nil if everything was delivered.
  case settled(Shortfall?)
  case events([Event])
  case links(transports: [TransportSummary], links: [LinkSummary])
  case pong(PeerRef, via: KindRef, milliseconds: Double)
  case files([FileSummary])
}

/// What a watcher is told.
package enum Event: Codable, Sendable {
  case ready
  case peer(PeerSummary)
  case invitation(from: PeerRef, code: String, note: String)
  case message(seq: Int64, id: String, from: PeerRef, text: String, time: Int64, via: String)
  case delivered(seq: Int64, id: String, to: PeerRef)
  case link(LinkSummary)
  case left(seq: Int64, from: PeerRef)
  /// Progress is not stored, and has no `seq`.
  case file(seq: Int64?, FileSummary)
  /// A sentence for a person, safe to print.
  case notice(String)
}

/// Names a peer.
package struct PeerRef: Codable, Hashable, Sendable {
  package let id: String
  package let name: String
  /// Safe to print, and with part of the ID where the name alone could mislead.
  package let label: String

  package init(id: String, name: String, label: String) {
    self.id = id
    self.name = name
    self.label = label
  }
}

/// Names a kind of link, for scripts and for people.
package struct KindRef: Codable, Hashable, Sendable {
  package let name: String
  package let title: String

  package init(name: String, title: String) {
    self.name = name
    self.title = title
  }
}

/// A stored message and its place in the outbox.
package struct Ticket: Codable, Sendable {
  package let id: String
  package let position: Int64
  package let isDelivered: Bool

  package init(id: String, position: Int64, isDelivered: Bool) {
    self.id = id
    self.position = position
    self.isDelivered = isDelivered
  }
}

/// Where delivery stopped, and why.
package struct Shortfall: Codable, Sendable {
  package let position: Int64
  /// Whether the messages from there on have failed, rather than staying queued.
  package let isFinal: Bool
  package let reason: String

  package init(position: Int64, isFinal: Bool, reason: String) {
    self.position = position
    self.isFinal = isFinal
    self.reason = reason
  }
}
