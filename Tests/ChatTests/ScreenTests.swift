import ChatControl
import EarshotCore
import Testing

@testable import ChatCLI
@testable import ChatPlatform

struct ScreenTests {
  @Test(arguments: ["你好世界，这是一条很长的消息", "Tiếng Vie\u{323}\u{302}t có dấu và rất dài", "👨‍👩‍👧 👍🏽 ❤️ 🇻🇳 ok\u{1B}[2J\ttab"])
  func textWrapsWithinItsWidthAndLosesNothing(text: String) {
    for width in 2...20 {
      let rows = Row.paragraph(text, width: width).map(\.text)
      #expect(rows.allSatisfy { Cells.width(of: $0) <= width && !$0.contains("\u{1B}") })
      #expect(rows.joined().filter { $0 != " " } == Cells.displayable(text).filter { $0 != " " })
    }
  }

  @Test func theEditorMovesByCharacterAndRecallsLines() {
    var editor = LineEditor()
    for key in [Key.text("好"), .text("e"), .text("\u{301}"), .left, .text("x")] { editor.apply(key) }
    #expect(editor.layout(width: 10, height: 1).cursor.column == 3)
    #expect(editor.take() == "好xé")
    for key in [Key.paste("one\ntwo three\n"), .control("w"), .up] { editor.apply(key) }
    #expect(editor.text == "好xé")
    editor.apply(.down)
    #expect(editor.layout(width: 10, height: 3).rows == ["one", "two "])
  }

  @Test(arguments: [
    ("/inv", "/invite "), ("/to ada l", "/to Ada Lovelace "), ("hi b", "hi bo"), ("/room c", "/room create "),
  ])
  func tabCompletes(typed: String, completed: String) {
    #expect(LineCompletion.complete(typed, names: ["Ada Lovelace", "bob", "boris"]).head == completed)
  }

  @Test func aLineStopsWhereTheInkEnds() {
    var picture = Picture()
    picture.draw(from: .init(x: -5, y: 0), to: .init(x: 999, y: 0), ink: 3)
    #expect(picture.framed[1].hasPrefix("│⠉⠁ "))
    #expect(Picture(picture.text).dotCount == 3)
  }

  @Test func aNotificationEscapesMarkupAndStrangersShareAnAllowance() {
    let eve = PeerRef(id: "1", name: "eve", label: "eve")
    let message = MessageSummary(id: "", from: eve, room: nil, text: "<\u{338}b>&\0", time: 0, via: "", isLate: false)
    let body = ChatPlatform.Notification(of: .message(seq: 1, message), to: eve)?.body ?? ""
    #expect(Array(body.unicodeScalars) == Array("&lt;\u{338}b&gt;&amp;\\u{0}".unicodeScalars))
    var allowance = StrangerAllowance()
    let start = Instant(nanoseconds: 0)
    #expect(["a", "a", "b", "c", "d"].map { allowance.admits($0, now: start) } == [true, false, true, true, false])
    let admitsLater = allowance.admits("d", now: start + .seconds(600))
    #expect(admitsLater)
  }
}
