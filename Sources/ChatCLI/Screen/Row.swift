/// One line of the screen. Its text is displayable already.
struct Row: Equatable {
  /// Colour only repeats what the text says.
  enum Style {
    case plain, strong, faint, bar, own, other, alert
  }

  struct Span: Equatable {
    let text: String
    let style: Style
  }

  static let blank: Row = Row("")

  private(set) var spans: [Span]

  init(_ text: String, _ style: Style = .plain) { spans = [Span(text: text, style: style)] }

  /// Text at the left and at the right, of which the left gives way.
  init(_ left: String, _ right: String, width: Int, _ style: Style) {
    self.init(Cells.padded(left, to: max(width - Cells.width(of: right), 0)) + right, style)
  }

  var text: String { spans.map(\.text).joined() }

  static func + (left: Row, right: Row) -> Row {
    var joined = left
    joined.spans += right.spans
    return joined
  }

  /// A text of any length and any content, as rows that hang under the first.
  static func paragraph(_ text: String, after head: Row = .blank, indent: Int = 0, width: Int, _ style: Style = .plain)
    -> [Row]
  {
    let rest = max(width - indent, 2)
    let pieces = text.lines.enumerated().flatMap { index, line in
      Cells.wrapped(
        Cells.displayable(line), first: index == 0 ? max(width - Cells.width(of: head.text), 2) : rest, then: rest)
    }
    return pieces.enumerated().map { ($0 == 0 ? head : Row(String(repeating: " ", count: indent))) + Row($1, style) }
  }

  func clipped(to width: Int) -> Row {
    var (result, left) = (self, width)
    result.spans = spans.map { span in
      let text = Cells.clipped(span.text, to: left)
      left = text == span.text ? left - Cells.width(of: text) : 0
      return Span(text: text, style: span.style)
    }
    return result
  }
}
