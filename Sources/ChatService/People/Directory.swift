import ChatControl
import ChatStore
import Earshot

/// A conversation that can be written to, and who gets what is written.
struct Audience {
  let conversation: Conversation
  let recipients: [StoredPeer]
}

/// Who is who: stored peers under their pinned names, and strangers under the names that they give.
@MainActor
final class Directory {
  private let node: Node
  private(set) var rooms: [Room] = []
  private var members: [RoomID: [Member]] = [:]
  private let database: Database
  private var peers: [PeerID: StoredPeer] = [:]
  private var storedRefs: [PeerID: PeerRef] = [:]

  init(node: Node, database: Database) throws {
    self.node = node
    self.database = database
    try reload()
  }

  /// Call this after committing a change of peers or rooms.
  func reload() throws {
    peers = Dictionary(try PeerTable(database).all().map { ($0.id, $0) }) { first, _ in first }
    let labels = NamedPeer.labels(of: peers.values.map(\.named))
    storedRefs = peers.mapValues { PeerRef(id: $0.id.description, name: $0.name, label: labels[$0.id] ?? "") }
    rooms = try RoomTable(database).all()
    members = [:]
    for room in rooms where room.isActive { members[room.id] = try RoomTable(database).members(of: room) }
  }

  var ownID: PeerID { node.id }

  var own: PeerRef { PeerRef(id: node.id.description, name: node.name.text, label: node.name.description) }

  var contacts: [StoredPeer] { peers.values.filter(\.isContact) }

  var blocked: [StoredPeer] { peers.values.filter(\.isBlocked).sorted { $0.name < $1.name } }

  func stored(_ id: PeerID) -> StoredPeer? { peers[id] }

  func contact(_ id: PeerID) -> StoredPeer? { peers[id].flatMap { $0.isContact ? $0 : nil } }

  func state(of id: PeerID) -> PeerState { node.peers.first { $0.id == id }?.state ?? .away }

  /// Contacts, and strangers who are around.
  var everyone: [NamedPeer] {
    let strangers = node.peers.filter { contact($0.id) == nil && $0.state != .away }
    return contacts.map(\.named) + strangers.map { named($0.id, calling: $0.name) }
  }

  func resolve(_ typed: String) throws -> NamedPeer { try PeerQuery(typed).resolve(among: everyone) }

  func resolveContact(_ typed: String) throws -> StoredPeer {
    if let contact = PeerID(typed).flatMap(contact) { return contact }
    let query = try PeerQuery(typed)
    let peer = try query.match(among: everyone) ?? query.resolve(among: peers.values.map(\.named))
    guard let contact = contact(peer.id) else {
      throw Failure(
        .usage, "\(ref(peer.id, calling: try? DisplayName(peer.name)).label) is not a contact; invite them first")
    }
    return contact
  }

  /// A contact, a former one, a roommate or somebody who is blocked.
  func resolveStored(_ typed: String) throws -> StoredPeer {
    guard let peer = try PeerQuery(typed).match(among: peers.values.map(\.named)).flatMap({ peers[$0.id] }) else {
      throw Failure(
        .usage, "no contact or member of a room is called \"\(typed)\"; `earshot peers` lists your contacts")
    }
    return peer
  }

  func room(_ id: RoomID?) -> Room? { id.flatMap { id in rooms.first { $0.id == id } } }

  func resolveRoom(_ typed: String) throws -> Room {
    guard let room = rooms.first(where: { $0.isCalled(typed) }) else {
      throw Failure(.usage, "there is no room +\(typed.trimmingPrefix("+")); `earshot room list` shows your rooms")
    }
    return room
  }

  /// None of a room that we are not in.
  func members(of room: Room) -> [Member] { members[room.id] ?? [] }

  func isMember(_ peer: PeerID, of room: Room) -> Bool { members(of: room).contains { $0.peer.id == peer && $0.isIn } }

  /// Whether files may pass between us, in that room or else as contacts.
  func isPartner(_ peer: PeerID, in id: RoomID?) -> Bool {
    guard id != nil else { return contact(peer) != nil }
    return room(id).map { isMember(peer, of: $0) } == true && peers[peer]?.isBlocked == false
  }

  func audience(_ typed: String) throws -> Audience {
    guard typed.hasPrefix("+") else {
      let contact = try resolveContact(typed)
      return Audience(conversation: .direct(contact), recipients: [contact])
    }
    let room = try resolveRoom(typed)
    let recipients = members(of: room).filter { $0.isIn && !$0.peer.isBlocked }.map(\.peer)
    switch room.status {
    case .member where !recipients.isEmpty: return Audience(conversation: .room(room), recipients: recipients)
    case .member: throw Failure(.usage, "nobody else is in +\(room.name) yet; invite somebody to it first")
    case .joining:
      throw Failure(.failed, "you are in +\(room.name) once whoever invited you is in reach; try again then")
    case .invited: throw Failure(.usage, "you are only invited to +\(room.name); accept the invitation first")
    case .left: throw Failure(.usage, "you are not in +\(room.name); ask a member for an invitation")
    }
  }

  func summary(of room: Room) -> RoomSummary {
    func refs(_ test: (Member) -> Bool) -> [PeerRef] {
      members(of: room).filter(test).map { ref($0.peer.id) }.sorted {
        ($0.name.folded, $0.id) < ($1.name.folded, $1.id)
      }
    }
    return RoomSummary(
      id: room.id.description, name: room.name, status: room.status.rawValue,
      members: (room.isActive ? [own] : []) + refs(\.isIn), invited: refs { $0.isInvited && !$0.isIn })
  }

  func isTakenByContact(_ name: String, otherThan id: PeerID) -> Bool {
    contacts.contains { $0.id != id && $0.name.appearance == name.appearance }
  }

  /// `name` is what the peer calls itself just now, which counts only for a stranger.
  func ref(_ id: PeerID, calling name: DisplayName? = nil) -> PeerRef {
    if let ref = storedRefs[id], name == nil || contact(id) != nil { return ref }
    return Self.ref(named(id, calling: name ?? node.peers.first { $0.id == id }?.name), among: everyone)
  }

  func summary(of report: PeerReport) -> PeerSummary {
    PeerSummary(
      peer: ref(report.id, calling: report.name), state: report.state.rawValue, isContact: contact(report.id) != nil,
      via: report.via.map(KindRef.init))
  }

  private func named(_ id: PeerID, calling name: DisplayName?) -> NamedPeer {
    // A roommate is a member of a session, and keeps its name as a contact does.
    contact(id)?.named ?? (members.values.joined().contains { $0.peer.id == id && $0.isIn } ? peers[id]?.named : nil)
      ?? NamedPeer(id: id, name: name?.text ?? peers[id]?.name ?? String(id.description.prefix(8)), isContact: false)
  }

  private static func ref(_ peer: NamedPeer, among others: [NamedPeer]) -> PeerRef {
    PeerRef(id: peer.id.description, name: peer.name, label: peer.label(among: others))
  }
}

extension KindRef {
  init(_ kind: LinkKind) { self.init(name: kind.name, title: kind.title) }
}
