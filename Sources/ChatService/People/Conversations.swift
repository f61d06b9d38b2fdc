import ChatControl
import ChatStore
import Earshot

/// What a user does to a conversation as a whole, whether with a contact or in a room.
@MainActor
struct Conversations {
  let database: Database
  let directory: Directory
  let contacts: Contacts
  let rooms: RoomDesk
  let images: CardImages
  let hub: EventHub

  func leave(_ name: String) async throws -> Reply {
    if name.hasPrefix("+") { return .rooms([try rooms.leave(name)]) }
    let contact = try directory.resolveContact(name)
    return .left(directory.ref(contact.id), undelivered: try await contacts.leave(contact))
  }

  func forget(_ name: String) async throws -> Reply {
    let (conversation, reply): (Conversation, Reply)
    if name.hasPrefix("+") {
      let room = try directory.resolveRoom(name)
      (conversation, reply) = (
        .room(room), .rooms([room.isActive ? try rooms.leave(name) : directory.summary(of: room)])
      )
    } else {
      let peer = try directory.resolveStored(name)
      let ref = directory.ref(peer.id)
      (conversation, reply) = (
        .direct(peer), .left(ref, undelivered: peer.isContact ? try await contacts.leave(peer) : 0)
      )
    }
    try database.transaction {
      try ConversationTable(database).erase(conversation)
      switch conversation {
      case .direct(let peer): try PeerTable(database).removeIfUnused(peer)
      case .room(let room): try RoomTable(database).setAside(room)
      }
    }
    try directory.reload()
    images.removeAll()
    // The log would keep the erased pages.
    try database.checkpoint()
    hub.noteChange()
    return reply
  }

  /// With no name, every conversation.
  func markRead(_ name: String?, through item: Int64) throws {
    let table = ConversationTable(database)
    let chosen = try name.map { try table.find($0).map { [$0] } ?? [] } ?? table.all().map(\.conversation)
    try database.transaction { for conversation in chosen { try table.markRead(conversation, through: item) } }
    hub.noteChange()
  }
}
