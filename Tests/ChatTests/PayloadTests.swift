import ChatStore
import EarshotCore
import Testing

@testable import ChatService

struct PayloadTests {
  private let text: [UInt8] = [1, 6, 2, 0x61, 0x31, 2, 0x68, 0x69]

  @Test func theBytesAreAsDocumented() {
    #expect(
      Payload.pack([.item(Item(id: "a1", text: "hi")), .receipt(ItemRef(id: "a1"))]) == [text + [2, 3, 2, 0x61, 0x31]])
  }

  @Test func aLongRunIsSplitAndKeepsItsOrder() {
    let payloads = (0..<5000).map { Payload.item(Item(id: "\($0)", text: "é\($0)")) } + [.cannotStore(reason: "full")]
    let messages = Payload.pack(payloads)
    #expect(messages.count > 1)
    #expect(messages.flatMap(Payload.unpack) == payloads)
  }

  @Test func unknownRecordsAndFieldsAndMalformedRecordsAreSkipped() {
    let (unknown, malformed, extended): ([UInt8], [UInt8], [UInt8]) = (
      [99, 2, 7, 7], [1, 1, 50], [2, 4, 1, 0x61, 0, 9]
    )
    #expect(
      Array(Payload.unpack(unknown + malformed + extended + text)) == [
        .receipt(ItemRef(id: "a")), .item(Item(id: "a1", text: "hi")),
      ])
  }

  @Test func everyRecordOfARoomReadsBack() {
    let room = RoomID()
    var item = Item(id: "a", kind: .card, body: [1, 2], room: room)
    (item.clock, item.seen) = (300, [1, 2, 3, 4, 5])
    let entry = RosterEntry(id: peerID("11"), name: "bob", epoch: 3, addresses: [LinkAddress(kind: "tcp", text: "x")])
    let payloads: [Payload] = [
      .rewind, .item(item), .receipt(item.ref), .refusal(item.ref, .notYet), .rosterDigest(room, [7]),
      .roster(room, [entry]),
    ]
    #expect(Payload.pack(payloads).flatMap(Payload.unpack) == payloads)
  }

  @Test func aRecordThatIsCutShortIsDropped() {
    for length in text.indices { #expect(Array(Payload.unpack(text + text.prefix(length))).count == 1) }
  }
}
