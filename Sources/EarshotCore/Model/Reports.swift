/// Another peer, by proven ID and chosen name. Two peers with one name are distinct.
public struct Peer: Hashable, Codable, Sendable {
  /// Who it is.
  public let id: PeerID
  /// What it calls itself.
  public let name: DisplayName

  /// Pairs an ID with a name, as when a stored peer is remembered.
  public init(id: PeerID, name: DisplayName) {
    self.id = id
    self.name = name
  }
}

/// How things stand with a peer.
public enum PeerState: String, Hashable, Sendable {
  /// It advertises, and is in none of our sessions.
  case nearby
  /// We have invited it.
  case inviting
  /// It has invited us.
  case invited
  /// We have admitted it, and it has yet to join.
  case connecting
  /// It is in a session, and a link works.
  case connected
  /// It is in a session, and no link works for now. Nothing is lost.
  case reconnecting
  /// It is out of reach.
  case away
}

/// A peer as it is now.
public struct PeerReport: Hashable, Sendable {
  /// Who it is.
  public let id: PeerID
  /// Nil until it has said.
  public let name: DisplayName?
  /// How things stand.
  public let state: PeerState
  /// The kind of link that carries its traffic, or that it is in sight on.
  public let via: LinkKind?
  /// Where it may be dialled: worth storing, for `Session.remember`.
  public let addresses: [LinkAddress]
}

/// What a link is doing.
public enum LinkState: String, Hashable, Sendable {
  /// It carries the traffic.
  case active
  /// It works, and is kept warm.
  case standby
  /// It owes an answer for longer than it should.
  case suspect
  /// It is being opened.
  case connecting
  /// It is down, or cannot be opened.
  case failed
}

/// A link, or the lack of one, and the reason.
public struct LinkReport: Hashable, Sendable {
  /// Nil where nobody has been identified at the address.
  public let peer: PeerID?
  /// The kind of link.
  public let kind: LinkKind
  /// What it is doing.
  public let state: LinkState
  package let cause: LinkReason
  /// Why, in words for people.
  public var reason: String { cause.description }
  /// The far end.
  public let address: String
  /// The local interface or adapter.
  public internal(set) var interface: String?
  /// The smoothed round trip.
  public internal(set) var roundTrip: Duration?
  /// In the radio's own unit: dBm for LE; for RFCOMM, dB off the ideal range, where 0 is good.
  public package(set) var signalStrength: Int?
  /// Bytes of frames sent to this peer on links of this kind, and for TCP on this interface, before encryption.
  public internal(set) var sentBytes: Int = 0
  /// Bytes of frames received likewise.
  public internal(set) var receivedBytes: Int = 0
  /// For the kind `relay`, whom it goes through, the nearest first; nil for a relay that is no member of ours.
  /// Only the first is proven.
  public internal(set) var relays: [PeerID?] = []
}

/// The links that this peer carries for others between two of its neighbours. Their ends may lie further away.
public struct RelayReport: Hashable, Sendable {
  /// The neighbour with the lower ID.
  public let one: PeerID
  /// The neighbour with the higher ID.
  public let other: PeerID
  /// How many links.
  public let links: Int
  /// What these have carried, both ways together.
  public let bytes: Int
}

/// How an invitation ended.
public enum InvitationOutcome: Hashable, Sendable {
  /// This side has admitted the peer.
  case accepted
  /// The invitee said no.
  case declined
  /// Nobody answered in time.
  case timedOut
  /// The inviter took it back.
  case withdrawn
  /// The invitee has had too many invitations.
  case busy
  /// The invitee takes no invitations.
  case refused
  /// The peer went out of reach, stopped or restarted.
  case lost
}

/// Why a peer dropped out of a session.
public enum DisconnectReason: Hashable, Sendable {
  /// It left, or no longer counts us as a member.
  case left
  /// It took its invitation back, or let it lapse, as we accepted.
  case withdrawn
  /// No link worked for the whole reconnect window.
  case lost
  /// It came back with no memory of the session.
  case restarted
  /// It shut down in good order.
  case stopped
  /// It broke the protocol.
  case protocolViolation
}

extension DisconnectReason {
  var explanation: String {
    switch self {
    case .left: "one side left the session"
    case .withdrawn: "the invitation was withdrawn"
    case .lost: "the other side went out of reach"
    case .restarted: "the other side restarted"
    case .stopped: "one side stopped"
    case .protocolViolation: "the other side broke the protocol"
    }
  }
}
