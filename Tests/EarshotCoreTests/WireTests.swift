import EarshotCore
import TestSupport
import Testing

@testable import EngineSimulation

struct WireTests {
  static let frames: [(Frame, [UInt8])] = [
    (.hello(oldestVersion: 1, newestVersion: 1, features: 0, serviceType: "ab"), [7, 1, 1, 1, 0, 2, 97, 98]),
    (.bind(mine: 300, yours: 0), [4, 2, 0xAC, 2, 0]),
    (.progress(received: 128), [3, 3, 0x80, 1]),
    (.ping, [1, 4]),
    (.data(channel: 1, offset: 5, bytes: [9, 9]), [5, 5, 1, 5, 9, 9]),
    (.acknowledge(channel: 1, offset: 7), [3, 6, 1, 7]),
    (.credit(channel: 2, limit: 16384), [5, 7, 2, 0x80, 0x80, 1]),
    (.close(.idle), [2, 8, 3]),
    (.unknown(type: 0xF0), [1, 0xF0]),
  ]

  @Test(arguments: frames)
  func framesHaveTheDocumentedBytes(frame: Frame, bytes: [UInt8]) throws {
    var writer = ByteWriter()
    frame.write(to: &writer)
    #expect(writer.bytes == bytes)
    #expect(try Frame(decoding: bytes.dropFirst()) == frame)
  }

  @Test func controlMessagesSurviveTheWire() throws {
    var profile = Profile()
    (profile.name, profile.discoveryInfo, profile.preference) = (try DisplayName("Ngọc"), ["a": "b"], .bluetooth)
    (profile.kinds, profile.addresses) = (["tcp"], [LinkAddress(kind: "tcp", text: "198.51.100.1:47474")])
    let nonce = [UInt8](repeating: 5, count: 32)
    let messages: [ControlMessage] = [
      .profile(profile), .profile(Profile()), .challenge(round: .max, nonce: nonce), .reveal(round: 1, nonce: nonce),
      .invite(round: 1, session: 2, commitment: nonce, timeout: .seconds(30), context: [1]),
      .accept(round: 1, session: 2), .endRound(round: 1, .declined), .join(to: 1, from: 2, channel: 3),
      .leave(to: 1, from: 2), .expectCall(kind: "rfcomm"), .readyForCall(kind: "rfcomm"),
    ]
    for message in messages { #expect(try ControlMessage(decoding: message.encoded) == message) }
  }

  @Test func anUnknownRequiredTypeIsRefused() {
    #expect(throws: EarshotError.self) { try Frame(decoding: [0x7F]) }
    #expect(throws: EarshotError.self) { try ControlMessage(decoding: [0x7F]) }
  }

  @Test func whateverDecodesEncodesToTheSameMessage() throws {
    var random = SeededRandom(1)
    var decoded = 0
    for _ in 0..<20_000 {
      let body = [UInt8(random.int(1...10))] + random.bytes(random.int(0...50)).map { random.chance(0.7) ? $0 & 3 : $0 }
      guard let message = try? ControlMessage(decoding: body) else { continue }
      decoded += 1
      #expect(try ControlMessage(decoding: message.encoded).encoded == message.encoded)
    }
    #expect(decoded > 1000)
  }

  @Test func aQueueGivesBackItsMessagesHoweverTheyWereCut() throws {
    var random = SeededRandom(2)
    let messages = (0..<40).map {
      [UInt8](repeating: UInt8($0), count: [0, 1, 200, 30_000, 70_000][random.int(0...4)])
    }
    var (sent, received, arrived) = (ByteQueue(), ByteQueue(), [[UInt8]]())
    for message in messages { sent.appendMessage(message) }
    while !sent.isEmpty {
      let piece = sent.piece(at: 0, atMost: [1, 7, 25_000, 100_000][random.int(0...3)])
      sent.removeFirst(piece.count)
      received.append(piece)
      while let message = try received.popMessage(atMost: 70_000) { arrived.append(Array(message)) }
    }
    #expect(arrived == messages && received.isEmpty)
  }

  @Test func theStartOfAMessageKeepsNoLargeBufferAlive() throws {
    var (writer, queue) = (ByteWriter(), ByteQueue())
    writer.blob([UInt8](repeating: 0, count: 60_000))
    queue.append(writer.bytes[...] + [5, 1])
    while try queue.popMessage(atMost: 60_000) != nil {}
    #expect(queue.count == 2 && queue.piece(at: 0, atMost: 2).startIndex == 0)
  }

  @Test func aLengthOverTheLimitIsRefusedBeforeItsBytesArrive() {
    var queue = ByteQueue()
    queue.append([0xFF, 0xFF, 0xFF, 0x7F])
    #expect(throws: EarshotError.self) { try queue.popMessage(atMost: Limits.messageBytes) }
  }
}

struct ModelTests {
  @Test(arguments: [
    ("", "1 to 15"), ("abcdefghijklmnop", "1 to 15"), ("Chat", "only a-z"), ("123", "one letter"),
    ("-a", "begin or end"), ("a-", "begin or end"), ("a--b", "two hyphens"),
  ])
  func aBadServiceTypeNamesItsRule(name: String, rule: String) {
    #expect(thrown(EarshotError.self) { try ServiceType(name) }?.message.contains(rule) == true)
  }

  @Test func namesAreMeasuredInBytes() throws {
    #expect(try DisplayName(String(repeating: "漢", count: 21)).text.utf8.count == 63)
    #expect(throws: EarshotError.self) { try DisplayName(String(repeating: "漢", count: 22)) }
    #expect(throws: EarshotError.self) { try DisplayName("") }
  }

  @Test func textThatSteersATerminalIsWrittenOut() {
    #expect("a\u{1B}[2J\u{9B}\u{202E}\n👩‍💻".printable == #"a\u{1b}[2J\u{9b}\u{202e}\n👩‍💻"#)
  }

  @Test func anIDSurvivesItsText() {
    let text = "000102030405060708090a0b0c0d0eff"
    #expect(PeerID(text)?.description == text && PeerID(text + "00") == nil && PeerID("zz") == nil)
  }
}
