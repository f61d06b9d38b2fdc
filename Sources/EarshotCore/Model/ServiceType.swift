/// Names an app's protocol. Peers of different service types never see each other.
public struct ServiceType: Hashable, Sendable, CustomStringConvertible {
  /// The type as it was given.
  public let name: String

  /// Takes 1 to 15 of a-z, 0-9 and hyphen, with at least one letter and no leading, trailing or doubled hyphen.
  public init(_ name: String) throws(EarshotError) {
    if let rule = Self.ruleBroken(by: Array(name.utf8)) {
      throw EarshotError(.invalidArgument, "the service type \"\(name.printable)\" \(rule)")
    }
    self.name = name
  }

  /// The name.
  public var description: String { name }

  private static func ruleBroken(by bytes: [UInt8]) -> String? {
    let letters = UInt8(ascii: "a")...UInt8(ascii: "z")
    let digits = UInt8(ascii: "0")...UInt8(ascii: "9")
    let hyphen = UInt8(ascii: "-")
    if !bytes.allSatisfy({ letters.contains($0) || digits.contains($0) || $0 == hyphen }) {
      return "may hold only a-z, 0-9 and hyphens"
    }
    if !(1...15).contains(bytes.count) { return "must be 1 to 15 characters long" }
    if !bytes.contains(where: letters.contains) { return "must hold at least one letter" }
    if bytes.first == hyphen || bytes.last == hyphen { return "must not begin or end with a hyphen" }
    if zip(bytes, bytes.dropFirst()).contains(where: { $0 == hyphen && $1 == hyphen }) {
      return "must not hold two hyphens in a row"
    }
    return nil
  }
}
