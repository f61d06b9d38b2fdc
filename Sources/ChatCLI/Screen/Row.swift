/// One line of the screen. Its text is displayable already.
struct Row: Equatable {
  /// Colour only repeats what the text says.
  enum Style: Equatable {
    case plain, strong, faint, bar, own, other, alert
    /// Part of a web address, which a click opens whole.
    case link(String)
    /// Part of a picture, in colours of the terminal's 256. Its own colour is -1.
    case picture(foreground: Int32, background: Int32)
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

  init(_ spans: [Span]) { self.spans = spans }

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
      let shown = Cells.displayable(line)
      var links = WebAddress.all(in: shown)[...]
      return Cells.wrapped(shown, first: index == 0 ? max(width - Cells.width(of: head.text), 2) : rest, then: rest)
        .map { Row(spans(of: $0, style, links: &links)) }
    }
    return pieces.enumerated().map { ($0 == 0 ? head : Row(String(repeating: " ", count: indent))) + $1 }
  }

  /// Drops the links that end in this piece of their line.
  private static func spans(of piece: Substring, _ style: Style, links: inout ArraySlice<WebAddress>) -> [Span] {
    var (spans, rest): ([Span], Substring) = ([], piece)
    while let link = links.first, link.range.lowerBound < rest.endIndex {
      let part = link.range.clamped(to: rest.startIndex..<rest.endIndex)
      spans += [
        Span(text: String(rest[..<part.lowerBound]), style: style),
        Span(text: String(rest[part]), style: .link(link.uri)),
      ]
      rest = rest[part.upperBound...]
      guard link.range.upperBound <= piece.endIndex else { break }
      links.removeFirst()
    }
    return spans + [Span(text: String(rest), style: style)]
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
