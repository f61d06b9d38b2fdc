/// The stored peers, rooms and members at one moment, since nearly every message needs a name or a member list.
package final class AddressBook: Sendable {
  package let peers: [PeerID: StoredPeer]
  /// How each peer is shown, with part of the ID where the name alone could mislead.
  package let refs: [PeerID: PeerRef]
  package let rooms: [Room]
  /// Of the rooms that we are in or are joining.
  package let members: [RoomID: [Member]]

  init(_ database: Database) throws {
    peers = Dictionary(try database.peers.all().map { ($0.id, $0) }) { first, _ in first }
    let labels = NamedPeer.labels(of: peers.values.map(\.named))
    refs = peers.mapValues { PeerRef(id: $0.id.description, name: $0.name, label: labels[$0.id] ?? "") }
    rooms = try database.rooms.all()
    let lists = try rooms.filter(\.isActive).map { ($0.id, try database.rooms.members(of: $0)) }
    members = Dictionary(lists) { first, _ in first }
  }
}
