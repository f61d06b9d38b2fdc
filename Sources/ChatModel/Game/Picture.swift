/// A drawing in dots, shown as braille: two across and four down in each cell.
package struct Picture: Codable, Equatable, Sendable {
  package struct Point: Equatable {
    package var x: Int
    package var y: Int

    package init(x: Int, y: Int) { (self.x, self.y) = (x, y) }

    package var clamped: Point { Point(x: min(max(x, 0), Picture.width - 1), y: min(max(y, 0), Picture.height - 1)) }
  }

  /// It fits a screen of 80 by 24.
  package static let (columns, rows): (Int, Int) = (64, 14)
  package static let (width, height): (Int, Int) = (2 * columns, 4 * rows)
  /// Unicode's bit for each dot of a cell, by row and column.
  private static let bits: [[UInt8]] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]]

  private var cells: [UInt8] = [UInt8](repeating: 0, count: columns * rows)

  package init() {}

  /// Anything but the right number of hexadecimal digits is a blank picture.
  package init(_ text: String) { if let bytes = Hex.decode(text), bytes.count == cells.count { cells = bytes } }

  package init(from decoder: any Decoder) throws { self.init(try String(from: decoder)) }

  package func encode(to encoder: any Encoder) throws { try text.encode(to: encoder) }

  package var text: String { Hex.encode(cells) }
  package var dotCount: Int { cells.reduce(0) { $0 + $1.nonzeroBitCount } }

  package var framed: [String] {
    let rule = String(repeating: "─", count: Self.columns)
    let lines = (0..<Self.rows).map { row in
      let scalars = cells[(row * Self.columns)...].prefix(Self.columns).map {
        $0 == 0 ? " " : Unicode.Scalar(0x2800 + Int($0)) ?? " "
      }
      return "│\(String(String.UnicodeScalarView(scalars)))│"
    }
    return ["┌\(rule)┐"] + lines + ["└\(rule)┘"]
  }

  /// It stops where the picture has used all of `ink`. Going over a dot again is free.
  package mutating func draw(from start: Point, to end: Point, ink: Int) {
    let (start, end) = (start.clamped, end.clamped)
    let steps = max(abs(end.x - start.x), abs(end.y - start.y), 1)
    var left = ink - dotCount
    for step in 0...steps {
      func between(_ from: Int, _ to: Int) -> Int { (from * (steps - step) + to * step + steps / 2) / steps }
      let (x, y) = (between(start.x, end.x), between(start.y, end.y))
      let (index, bit) = (y / 4 * Self.columns + x / 2, Self.bits[y % 4][x % 2])
      guard cells[index] & bit == 0 else { continue }
      guard left > 0 else { return }
      cells[index] |= bit
      left -= 1
    }
  }
}
