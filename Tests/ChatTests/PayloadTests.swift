import Testing

@testable import ChatService

struct PayloadTests {
  private let text: [UInt8] = [1, 6, 2, 0x61, 0x31, 2, 0x68, 0x69]

  @Test func theBytesAreAsDocumented() {
    #expect(Payload.pack([.text(id: "a1", text: "hi"), .receipt(id: "a1")]) == [text + [2, 3, 2, 0x61, 0x31]])
  }

  @Test func aLongRunIsSplitAndKeepsItsOrder() {
    let payloads = (0..<5000).map { Payload.text(id: "\($0)", text: "é\($0)") } + [.cannotStore(reason: "full")]
    let messages = Payload.pack(payloads)
    #expect(messages.count > 1)
    #expect(messages.flatMap(Payload.unpack) == payloads)
  }

  @Test func unknownRecordsAndFieldsAndMalformedRecordsAreSkipped() {
    let (unknown, malformed, extended): ([UInt8], [UInt8], [UInt8]) = ([99, 2, 7, 7], [1, 1, 50], [2, 3, 1, 0x61, 9])
    #expect(Payload.unpack(unknown + malformed + extended + text) == [.receipt(id: "a"), .text(id: "a1", text: "hi")])
  }

  @Test func aRecordThatIsCutShortIsDropped() {
    for length in text.indices { #expect(Payload.unpack(text + text.prefix(length)).count == 1) }
  }
}
