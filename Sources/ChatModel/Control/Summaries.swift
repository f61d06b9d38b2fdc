/// The running service.
package struct ServiceStatus: Codable, Sendable {
  package let id: String
  package let name: String
  package let isVisible: Bool
  package let pid: Int32
  package let port: UInt16?
  package let version: String
  /// An earlier release's service gives none.
  package var faults: [ServiceFault]?
  /// An earlier release's service gives none.
  package var direct: DirectSummary?

  package init(id: String, name: String, isVisible: Bool, pid: Int32, port: UInt16?) {
    (self.id, self.name, self.isVisible, self.pid, self.port, version) = (
      id, name, isVisible, pid, port, Control.release
    )
  }
}

/// Something that keeps a running service from its work.
package struct ServiceFault: Codable, Sendable {
  /// The name under which `doctor` lists it.
  package let check: String
  /// The cause, a semicolon and the remedy.
  package let reason: String

  package static func identityClash(at address: String) -> ServiceFault {
    ServiceFault(
      check: "identity",
      reason: "the Earshot at \(address.printable) has your identity too, as when a data folder was copied; "
        + "run `earshot new-identity` on one of the two")
  }

  package init(check: String, reason: String) { (self.check, self.reason) = (check, reason) }
}

/// A peer who is around, or a contact.
package struct PeerSummary: Codable, Hashable, Sendable {
  package let peer: PeerRef
  package let state: String
  package let isContact: Bool
  package let via: KindRef?
  /// For a roommate who is no contact, a room that we share.
  package var room: String?

  package init(peer: PeerRef, state: String, isContact: Bool, via: KindRef?) {
    (self.peer, self.state, self.isContact, self.via) = (peer, state, isContact, via)
  }
}

/// One of this machine's transports.
package struct TransportSummary: Codable, Sendable {
  package let kind: KindRef
  package let state: String
  package let reason: String?
  package var interface: String?
  package var detail: String?
  package var isStarting: Bool?

  package init(kind: KindRef, state: String, reason: String?) {
    (self.kind, self.state, self.reason) = (kind, state, reason)
  }
}

/// One link, or one attempt at it.
package struct LinkSummary: Codable, Sendable {
  /// Nil until the far end has proved who it is.
  package let peer: PeerRef?
  package let kind: KindRef
  package let state: String
  package let reason: String
  package let address: String
  package let interface: String?
  package let roundTripMilliseconds: Double?
  package let signalStrength: Int?
  package let sentBytes: Int
  package let receivedBytes: Int
  /// For a link through relays, who they are; nil for one that we do not know.
  package let through: [PeerRef?]?

  package init(_ report: LinkReport, naming ref: (PeerID) -> PeerRef) {
    through = report.relays.isEmpty ? nil : report.relays.map { $0.map(ref) }
    let words =
      report.cause.error == .identityClash ? ServiceFault.identityClash(at: report.address).reason : report.reason
    (peer, kind, state, reason) = (report.peer.map(ref), KindRef(report.kind), report.state.rawValue, words)
    (address, interface, signalStrength) = (report.address, report.interface, report.signalStrength)
    (sentBytes, receivedBytes) = (report.sentBytes, report.receivedBytes)
    roundTripMilliseconds = report.roundTrip.map { $0 / .milliseconds(1) }
  }

  /// Whom it goes through, in words that are safe to print; nil for a direct link.
  package var route: String? {
    through.map { "through \($0.map { $0?.label ?? "somebody else" }.joined(separator: ", then "))" }
  }
}

/// What this machine carries for others, between two of its neighbours.
package struct RelaySummary: Codable, Sendable {
  package let between: [PeerRef]
  package let links: Int
  package let bytes: Int

  package init(_ report: RelayReport, naming ref: (PeerID) -> PeerRef) {
    between = [report.one, report.other].map(ref).sorted { $0.name < $1.name }
    (links, bytes) = (report.links, report.bytes)
  }
}

/// A message that has arrived.
package struct MessageSummary: Codable, Sendable {
  package let id: String
  package let from: PeerRef
  package let room: String?
  package let text: String
  package let time: Int64
  package let via: String
  /// It belongs above messages that arrived before it.
  package let isLate: Bool
  /// Whether something that its author had before is still missing. An earlier release's service does not say.
  package let followsGap: Bool?
  /// Whether its author has left members of the room out. An earlier release's service does not say.
  package let isPartial: Bool?
  /// When it was written, by our clock. An earlier release's service does not say.
  package var written: Int64?
  package var replyTo: String?
  /// For a guest's message, who has let them in.
  package var host: PeerRef?

  package init(
    id: String, from: PeerRef, room: String?, text: String, time: Int64, via: String, isLate: Bool,
    followsGap: Bool = false, isPartial: Bool = false
  ) {
    (self.id, self.from, self.room, self.text) = (id, from, room, text)
    (self.time, self.via, self.isLate, self.followsGap, self.isPartial) = (time, via, isLate, followsGap, isPartial)
  }
}

/// An unanswered invitation, to be contacts or to a room.
package struct InvitationSummary: Codable, Hashable, Sendable {
  package let from: PeerRef
  /// Nil where the inviter's key is known already.
  package let code: String?
  package let note: String
  package let room: String?
  /// Why to look twice. Safe to print.
  package let warning: String?
  /// For a roommate, whose word its key rests on, so that the code need not be compared. Safe to print.
  package var vouch: String?
  /// Set if it is somebody on the guest page who asks to be let in.
  package var isGuest: Bool?

  package init(from: PeerRef, code: String?, note: String, room: String?, warning: String?) {
    (self.from, self.code, self.note, self.room, self.warning) = (from, code, note, room, warning)
  }

  package var needsComparison: Bool { code != nil && vouch == nil }

  /// What to pass to `accept` or `decline`.
  package var address: String { code == nil ? "+\(room ?? "")" : from.id }
}

/// A room that we are in or are invited to.
package struct RoomSummary: Codable, Hashable, Sendable {
  package let id: String
  package let name: String
  package let status: String
  /// We come first.
  package let members: [PeerRef]
  package let invited: [PeerRef]
  /// An earlier release's service gives none.
  package var sharesHistory: Bool?
  package var acceptsFiles: Bool?

  package init(id: String, name: String, status: String, members: [PeerRef], invited: [PeerRef]) {
    (self.id, self.name, self.status, self.members, self.invited) = (id, name, status, members, invited)
  }
}

/// All that a chat shows beside the conversations.
package struct Overview: Codable, Sendable {
  package let status: ServiceStatus
  package let peers: [PeerSummary]
  /// Why nobody may be in reach.
  package let hints: [String]
  package let rooms: [RoomSummary]
  package let invitations: [InvitationSummary]
  /// The first few of those that are not finished.
  package let files: [FileSummary]
  /// How many are not finished. An earlier release's service lists them all, and gives no count.
  package let fileCount: Int?
  /// An earlier release's service gives none of these.
  package var typists: [Typist]?
  package var games: [Game]?
  package var guests: [GuestSummary]?

  package init(
    status: ServiceStatus, peers: [PeerSummary], hints: [String], rooms: [RoomSummary],
    invitations: [InvitationSummary], files: [FileSummary], fileCount: Int? = nil
  ) {
    (self.status, self.peers, self.hints) = (status, peers, hints)
    (self.rooms, self.invitations, self.files, self.fileCount) = (rooms, invitations, files, fileCount)
  }
}
