import EarshotCore

/// What `--json` prints. Unlike `JSONEncoder`, it keeps nulls and the order of fields, and is safe on a terminal.
protocol JSONValue {
  var jsonText: String { get }
}

/// An object.
struct JSON: JSONValue, ExpressibleByDictionaryLiteral {
  private var fields: [(String, (any JSONValue)?)]

  init(_ fields: [(String, (any JSONValue)?)]) { self.fields = fields }
  init(dictionaryLiteral fields: (String, (any JSONValue)?)...) { self.fields = fields }

  static func + (left: JSON, right: JSON) -> JSON { JSON(left.fields + right.fields) }

  var jsonText: String { "{\(fields.map { "\($0.jsonText):\($1?.jsonText ?? "null")" }.joined(separator: ","))}" }
}

extension Array: JSONValue where Element: JSONValue {
  var jsonText: String { "[\(map(\.jsonText).joined(separator: ","))]" }
}

extension JSONValue where Self: LosslessStringConvertible {
  var jsonText: String { description }
}

extension Bool: JSONValue {}
extension Int: JSONValue {}
extension Int64: JSONValue {}

extension Double: JSONValue {
  var jsonText: String { String((self * 1000).rounded() / 1000) }
}

extension String: JSONValue {
  var jsonText: String {
    if utf8.allSatisfy({ (0x20..<0x7F).contains($0) && $0 != 0x22 && $0 != 0x5C }) { return "\"\(self)\"" }
    var result = "\""
    for scalar in unicodeScalars {
      switch scalar {
      case "\"", "\\": result += "\\\(scalar)"
      case "\n": result += "\\n"
      case _ where scalar.steersDisplay: result += "\\u" + String(0x10000 + scalar.value, radix: 16).dropFirst()
      default: result.unicodeScalars.append(scalar)
      }
    }
    return result + "\""
  }
}
