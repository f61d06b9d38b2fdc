import ChatWire
import Testing

struct RecordTests {
  private let text: [UInt8] = [1, 6, 2, 0x61, 0x31, 2, 0x68, 0x69]

  @Test func theBytesAreAsDocumented() {
    #expect(
      Record.pack([.item(Item(id: "a1", text: "hi")), .receipt(ItemRef(id: "a1"))]) == [text + [2, 3, 2, 0x61, 0x31]])
  }

  @Test func aLongRunIsSplitAndKeepsItsOrder() {
    let records = (0..<5000).map { Record.item(Item(id: "\($0)", text: "é\($0)")) } + [.cannotStore(reason: "full")]
    let messages = Record.pack(records)
    #expect(messages.count > 1)
    #expect(messages.flatMap(Record.unpack) == records)
  }

  @Test func unknownRecordsAndFieldsAndMalformedRecordsAreSkipped() {
    let (unknown, malformed, extended): ([UInt8], [UInt8], [UInt8]) = (
      [99, 2, 7, 7], [1, 1, 50], [2, 4, 1, 0x61, 0, 9]
    )
    #expect(
      Array(Record.unpack(unknown + malformed + extended + text)) == [
        .receipt(ItemRef(id: "a")), .item(Item(id: "a1", text: "hi")),
      ])
  }

  @Test func everyRecordOfARoomReadsBack() {
    let room = RoomID(bytes: [UInt8](repeating: 1, count: 16))!
    var item = Item(id: "a", kind: .card, body: [1, 2], room: room)
    (item.clock, item.seen) = (300, [1, 2, 3, 4, 5])
    let entry = RosterEntry(id: peerID("11"), name: "bob", epoch: 3, addresses: [LinkAddress(kind: "tcp", text: "x")])
    let records: [Record] = [
      .rewind, .item(item), .receipt(item.ref), .refusal(item.ref, .notYet), .rosterDigest(room, [7]),
      .roster(room, [entry]), .capabilities(kinds: [0, 200]), .unknownItem(item.ref, kind: 200),
    ]
    #expect(Record.pack(records).flatMap(Record.unpack) == records)
  }

  @Test func aRecordThatIsCutShortIsDropped() {
    for length in text.indices { #expect(Array(Record.unpack(text + text.prefix(length))).count == 1) }
  }
}
