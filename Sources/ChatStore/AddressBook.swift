/// The stored peers, rooms and members at one moment, since nearly every message needs a name or a member list.
package final class AddressBook: Sendable {
  package let peers: [PeerID: StoredPeer]
  /// How each peer is shown, with part of the ID where the name alone could mislead.
  package let refs: [PeerID: PeerRef]
  /// Of the rooms that we are in or are joining.
  package let members: [RoomID: [Member]]
  /// Of the same rooms.
  package let authorities: [RoomID: RoomAuthority]
  package let guests: [Guest]
  private let roomsByID: [RoomID: Room]
  private let roomsByName: [String: RoomID]

  /// Reads everything, or with `earlier` only the rooms that have changed since.
  init(_ database: Database, updating earlier: AddressBook? = nil, in changed: Set<RoomID> = []) throws {
    let peers = try earlier?.peers ?? Dictionary(database.peers.all().map { ($0.id, $0) }) { first, _ in first }
    self.peers = peers
    refs = earlier?.refs ?? Self.refs(of: peers)
    guests = try earlier?.guests ?? database.guests.all()
    var (byID, byName, members) = (earlier?.roomsByID ?? [:], earlier?.roomsByName ?? [:], earlier?.members ?? [:])
    var authorities = earlier?.authorities ?? [:]
    for id in changed {
      if let old = byID.removeValue(forKey: id) { byName[old.name.folded] = nil }
      (members[id], authorities[id]) = (nil, nil)
    }
    for room in try earlier == nil ? database.rooms.all() : changed.compactMap(database.rooms.read) {
      (byID[room.id], byName[room.name.folded]) = (room, room.id)
      guard room.isActive else { continue }
      members[room.id] = try database.rooms.members(of: room)
      authorities[room.id] = try database.actions.authority(of: room)
    }
    (roomsByID, roomsByName, self.members, self.authorities) = (byID, byName, members, authorities)
  }

  /// Oldest first.
  package var rooms: [Room] { roomsByID.values.sorted { $0.key < $1.key } }

  package func room(_ id: RoomID) -> Room? { roomsByID[id] }

  /// With or without the plus sign, in any letter case.
  package func room(called typed: String) -> Room? { roomsByName[typed.trimmingPrefix("+").folded].flatMap(room) }

  private static func refs(of peers: [PeerID: StoredPeer]) -> [PeerID: PeerRef] {
    let labels = NamedPeer.labels(of: peers.values.map(\.named))
    return peers.mapValues { PeerRef(id: $0.id.description, name: $0.name, label: labels[$0.id] ?? "") }
  }
}
