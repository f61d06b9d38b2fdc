import ChatStore
import EarshotLinux
import Testing

@testable import ChatCLI

struct TypedTextTests {
  @Test(arguments: [
    ("'my pics/a.jpg' ", ["my pics/a.jpg"]), (#"my\ pics"#, ["my pics"]), (#"'it'\''s'"#, ["it's"]),
    ("a\r\n\"b \\\"c\\d\"\te", ["a", #"b "c\d"#, "e"]),
    ("file:///it's%20 file:///b", ["file:///it's%20", "file:///b"]),
  ])
  func pathsAreSplitAsAShellWould(typed: String, words: [String]) throws {
    #expect(try TypedPaths.words(in: typed).map(\.text) == words)
  }

  @Test func whatIsDraggedOrTypedFindsItsFiles() throws {
    let scratch = try Scratch()
    let folder = scratch.profile.dataFolder
    for name in ["a b.jpg", "c.jpg", "it's", "[x]*.png", "é%.txt"] {
      try Files.writeAtomically([], to: "\(folder)/\(name)")
    }
    func names(_ typed: String) throws -> [String] {
      try TypedPaths.resolve(typed.replacing("@", with: folder)).map { String($0.dropFirst(folder.count + 1)) }
    }
    #expect(try names("@/*.jpg") == ["a b.jpg", "c.jpg"])
    #expect(try names("@/a b.jpg") + names("@/it's") + names("'@/[x]'*") == ["a b.jpg", "it's", "[x]*.png"])
    #expect(try names("file://@/a%20b.jpg\r\nfile://host@/%C3%A9%25.txt") == ["a b.jpg", "é%.txt"])
    for faulty in ["'@/*.jpg'", "@/c.jpg @/none", "'@/c.jpg", "file://@/c.jpg%00"] {
      #expect(throws: Failure.self) { try names(faulty) }
    }
    #expect(TypedPaths.dropped(in: "'\(folder)/a b.jpg' ")?.count == 1)
    #expect(["/tmp", "/", "\(folder)/c.jpg is big", "\(folder)/c.jpg ."].compactMap(TypedPaths.dropped) == [])
  }

  @Test(
    arguments: [
      ("1970-01-02T00:00:01.5Z", 86_401_500, 1), ("1970-01-02 01:00+01:00", 86_400_000, 60_000),
      ("1970-01-01T23:00:00-01:00", 86_400_000, 1000), ("1970-01-02Z", 86_400_000, 86_400_000),
    ] as [(String, Int64, Int64)])
  func aTimeStandsForItsLastUnit(typed: String, start: Int64, length: Int64) {
    #expect(TimeSpan(typed).map { [$0.start, $0.end - $0.start] } == [start, length])
  }

  @Test func daysAreLocalAndImpossibleOnesAreRefused() throws {
    let (yesterday, today) = try (
      #require(TimeSpan("Yesterday", now: 1 << 30)), #require(TimeSpan("today", now: 1 << 30))
    )
    #expect(yesterday.end == today.start && TimeSpan(Format.localTime(1000 << 30, as: "%Y-%m-%d")) == today)
    #expect(["2027-02-30", "31-01-2027", "2027-01-31 25:00", "2027-01", "", "noon"].compactMap { TimeSpan($0) } == [])
  }

  @Test(arguments: [
    ("see https://a.example/x?y=1.", ["https://a.example/x?y=1"]),
    ("(HTTP://a.example/b_(c))", ["HTTP://a.example/b_(c)"]),
    ("看https://a.example/é。好", ["https://a.example/%C3%A9"]), ("https:// file:///etc http://a\u{1B}]8", ["http://a"]),
  ])
  func aLinkKeepsItsWholeAddressOnEveryRow(text: String, uris: [String]) {
    let spans = Row.paragraph(text, width: 9).flatMap(\.spans)
    #expect(Set(spans.compactMap { if case .link(let uri) = $0.style { uri } else { nil } }) == Set(uris))
    #expect(spans.map(\.text).joined().filter { $0 != " " } == Cells.displayable(text).filter { $0 != " " })
  }

  @Test(arguments: [("@Zoe, look", true), ("zoë?", true), ("你好zoe吗", true), ("zoetrope", false), ("zoe2", false)])
  func aMentionIsAWholeWord(text: String, isMention: Bool) { #expect(text.mentions("Zoë") == isMention) }

  @Test func onlyBlocksAndColoursAreTakenFromTheDecoder() {
    let rows = Thumbnails.rows(in: "\u{1B}[?25l\u{1B}[38;5;9;48;5;4m▄\u{1B}[0;7;38;5;1m\u{7}\u{1B}[0m\n\u{1B}[?25h")
    #expect(rows.map(\.text) == ["▄ "])
    #expect(
      rows[0].spans.map(\.style) == [.picture(foreground: 9, background: 4), .picture(foreground: -1, background: 1)])
  }
}
