import ChatControl
import ChatWire

@testable import ChatCLI
@testable import Earshot
@testable import EarshotSession

extension FuzzTarget {
  /// Lines on the control socket.
  static let requests: FuzzTarget = FuzzTarget(
    "requests",
    samples: [
      Request.status, .send(to: "bob", drafts: [Draft(id: "1", text: "é")], lifetime: 2.5), .watch(since: 3),
      .awaitDelivery(items: [1...2], timeout: 1), .sendCard(to: "+r", sampleCard), .accept("bob", code: "123456"),
      .answerFile(id: "12", .accept), .inviteToRoom(name: "r", peers: ["a", "b"], timeout: 30),
    ].compactMap { try? JSONLine.encode(Envelope($0)) }
  ) { input in
    guard let request = (try? JSONLine.decode(input) as Envelope)?.request else { return }
    precondition((try? JSONLine.encode(request))?.count { $0 == 0x0A } == 1)
  }

  /// Cards, and all else that a contact sends inside a session: records, offers and transfers.
  static let cards: FuzzTarget = FuzzTarget("cards", samples: sessionSamples) { input in
    let records = Array(Record.unpack(input))
    precondition(Record.pack(records).flatMap(Record.unpack).count == records.count)
    precondition(InvitationContext(decoding: input).encoded.count <= 3 * Control.noteBytes)
    if let header = LogHeader(decoding: input) { precondition(LogHeader(decoding: header.encoded) == header) }
    if let content = try? EntryContent(decoding: input) {
      precondition((try? EntryContent(decoding: content.encoded)) != nil)
      if let note = FileNote(content) { precondition(FileNote(note.content) == note) }
    }
    if let reference = try? Reference(decoding: input) {
      precondition((try? Reference(decoding: reference.encoded)) == reference)
    }
    if let card = try? Card(decoding: input) {
      precondition((try? Card(decoding: card.encoded)) == card)
      let shown = Cells.wrapped(card.caption.printable + (GameCard(card)?.footnote ?? ""), first: 7, then: 20)
      precondition(!shown.contains { $0.unicodeScalars.contains(where: \.steersDisplay) })
      precondition(RoomName.sanitised(card.caption).utf8.count <= Limits.nameBytes)
    }
    if let header = try? ResourceOffer.Header(decoding: input) {
      precondition((try? ResourceOffer.Header(decoding: header.encoded)) == header)
    }
    if let frame = Zstandard.shared?.compress(input, into: input.count + 100) {
      _ = try? RecordPacker.unpack(frame[...])
    }
    if let message = try? TransferMessage(decoding: input[...]) {
      precondition((try? TransferMessage(decoding: unframed(message)[...])) == message)
      if case .record(.entry(let entry)) = message, entry.staysInside { precondition(entry.depth > 0) }
    }
  }

  /// A file that is accepted means the same after `earshot config` has rewritten it.
  static let settings: FuzzTarget = FuzzTarget(
    "settings",
    texts: [
      "# mine\r\nName = \"Ada \\\"#1\"  # me\r\nvisible=no\r\n", "downloads = ~/in\nport = 1\nprefer = ‘wi-fi’",
      "transports = le, tcp\nadapter = 00-00-5e-00-53-01\nlog_level = warn\noffer expiry = 9\naccept = all",
    ]
  ) { input in
    func read(_ bytes: [UInt8]) throws -> (text: SettingsText, settings: Settings) {
      var settings = Settings(defaultName: "host")
      try settings.set(.downloads, to: "/")
      let text = SettingsText(String(decoding: bytes, as: UTF8.self))
      try text.apply(to: &settings)
      return (text, settings)
    }
    guard var (text, settings) = try? read(input) else { return }
    for key in SettingKey.allCases { text.set(key, to: settings[key]) }
    let again = try? read(text.bytes).settings
    precondition(SettingKey.allCases.allSatisfy { again?[$0] == settings[$0] })
  }

  /// Paths, times, web addresses, and what the image decoder prints.
  static let typedText: FuzzTarget = FuzzTarget(
    "typed-text",
    texts: [
      #"'it'\''s' my\ pics "a\"b" *.jpg"#, "file://host/a%20b", "2027-01-31T14:05:09.120+01:00", "today",
      "see (https://a.example/é_(b)). 好", "\u{1B}[0m\u{1B}[7;38;5;9;48;5;4m▄\n",
    ]
  ) { input in
    let text = String(decoding: input, as: UTF8.self)
    for word in (try? TypedPaths.words(in: text)) ?? [] { _ = try? TypedPaths.local(word.text) }
    if let span = TimeSpan(text, now: 1 << 30) { precondition(span.start <= span.end) }
    let rows = Row.paragraph(text, width: 12)
    precondition(
      rows.map(\.text).joined().utf8.count(where: { $0 != 32 })
        == text.lines.map(Cells.displayable).joined().utf8.count { $0 != 32 })
    for span in (rows + Thumbnails.rows(in: text)).flatMap(\.spans) {
      precondition(!span.text.unicodeScalars.contains(where: \.steersDisplay))
      if case .link(let uri) = span.style { precondition(uri.utf8.allSatisfy { (0x21...0x7E).contains($0) }) }
    }
  }

  private static let sampleCard: Card = GameCard(drawer: "me", letters: 3).card(id: "0123abcd", caption: "李雷 draws 👩‍🎨")

  private static var sessionSamples: [[UInt8]] {
    let room = RoomID(bytes: [UInt8](repeating: 3, count: 16))
    let member = RosterEntry(id: PeerID(digest: [UInt8](repeating: 4, count: 16)), name: "bob", epoch: 1)
    let ref = ItemRef(id: "a", room: room)
    let records: [Record] =
      [.item(Item(id: "a", text: "hi")), .item(Item(id: "b", room: room)), .receipt(ref), .refusal(ref, .notYet)]
      + (room.map {
        [.roster($0, [member]), .rosterDigest($0, [1]), .cannotStore(reason: "full"), .capabilities(kinds: [1])]
      } ?? [])
    let offer = ResourceOffer.Header(id: "a", name: [97], size: 1, entryCount: 1, isFolder: false, context: [])
    let link = TreeEntry(depth: 2, kind: .link, name: [97], target: Array("../a/b".utf8))
    let (name, hash) = ([UInt8](repeating: 5, count: 16), [UInt8](repeating: 6, count: 32))
    let (id, position) = (RoomID(digest: name), LogPosition(name, 2))
    let content = EntryContent(Item(id: "c", text: "hi"), citing: [.init(author: member.id, position: position)])
      .encoded
    var removal = AdminAction(.remove(member.id, keeping: [name], logs: [position]), key: hash)
    removal.signature = hash + hash
    let carried: [LogRecord] = [
      .entry(SignedEntry(at: position, after: hash, content: content), wantsAnswer: true), .want([position]),
      .summary(LogSummary(isAnswer: false, clock: 3, actions: Array(0..<8), authors: [Array(0..<4): Array(0..<8)])),
      .heads([LogHead(author: member.id, position: position, hash: hash, isForked: false, receipts: 9)]),
      .receipt(SignedReceipt(at: position, hash: hash, key: hash, signature: hash + hash)), .action(removal),
      .fileQuery(Array(0..<8), author: member.id, wantsOffer: true), .fileState("12", hops: 1),
    ]
    let header = LogHeader(room: id, authorKey: hash, nonce: "n", readers: [LogHeader.reader(member.id, epoch: 1)])
    return Record.pack(records) + carried.flatMap { Record.pack([.log(id, $0)]) } + [
      content, header.encoded, Reference(author: member.id, id: "c").encoded,
      Record.pack([.typing(room, isTyping: true)])[0],
      FileNote.offer(RoomFile(id: Array(0..<8), hash: hash, log: name), name: "a", size: 1, entries: 1).content.encoded,
    ] + [sampleCard.encoded, offer.encoded, unframed(.record(.entry(link)))]
  }

  private static func unframed(_ message: TransferMessage) -> [UInt8] {
    Array(message.encoded.head.dropFirst(4) + message.encoded.data)
  }
}
