import ChatStore
import Testing

@testable import ChatService

struct RoomRulesTests {
  @Test(arguments: [(2, false), (RoomOrder.greatestClock, true)])
  func anothersWordRemovesAMemberOnlyIfItCouldBeOutbid(epoch: Int, stays: Bool) throws {
    let scratch = try Scratch()
    let database = try Database.openForWriting(at: scratch.profile.databasePath)
    let table = RoomTable(database)
    let room = try table.add(RoomID(), name: "room", status: .member)
    let peers = try ["11", "22"].map { try PeerTable(database).add(peerID($0), name: $0) }
    for var member in peers.map(Member.init) {
      member.epoch = 1
      try table.store(member, in: room)
    }
    var rules = RoomRules(database, ownID: peerID("33"))
    try rules.merge([RosterEntry(id: peers[1].id, name: "22", epoch: Int64(epoch))], into: room.id, from: peers[0])
    #expect(try table.member(peers[1], of: room).isIn == stays)
  }
}
