import CGuestLibraries

/// A QR code, drawn with half blocks, so that its squares are square in a terminal.
package struct QRCode {
  /// Less than the standard's four, which scanners take, and which lets it fit a screen of 24 rows.
  private static let margin: Int = 2

  private let width: Int
  private let isDark: [Bool]

  /// Nil if libqrencode is not installed.
  package init?(_ text: String) {
    var library = cguest_qr()
    guard cguest_load_qr(&library), let code = library.encode(text, 0, QR_ECLEVEL_L) else { return nil }
    defer { library.release(code) }
    width = Int(code.pointee.width)
    isDark = UnsafeBufferPointer(start: code.pointee.data, count: width * width).map { $0 & 1 == 1 }
  }

  /// The blocks are its light parts, which suits white on black.
  package var lines: [String] {
    func isLight(_ x: Int, _ y: Int) -> Bool {
      !(0..<width).contains(x) || !(0..<width).contains(y) || !isDark[y * width + x]
    }
    let span = -Self.margin..<width + Self.margin
    return stride(from: span.lowerBound, to: span.upperBound, by: 2).map { y in
      span.map { x in isLight(x, y) ? (isLight(x, y + 1) ? "█" : "▀") : (isLight(x, y + 1) ? "▄" : " ") }.joined()
    }
  }
}
