/// Amounts, for people.
package enum Quantity {
  package static func bytes(_ count: Int) -> String {
    var (value, units) = (Double(count), ["kB", "MB", "GB", "TB"][...])
    var unit = "B"
    while value >= 999.5, let next = units.popFirst() { (value, unit) = (value / 1000, next) }
    return "\(unit == "B" ? String(count) : rounded(value)) \(unit)"
  }

  /// A file's size, and for a folder how much it holds.
  package static func extent(size: Int, entries: Int?) -> String {
    let inside = (entries ?? 1) - 1
    return bytes(size) + (inside == 0 ? "" : " in \(inside) \(inside == 1 ? "entry" : "entries")")
  }

  package static func milliseconds(_ value: Double) -> String { "\(rounded(value)) ms" }

  private static func rounded(_ value: Double) -> String {
    value < 9.95 ? String((value * 10).rounded() / 10) : String(Int(value.rounded()))
  }
}
