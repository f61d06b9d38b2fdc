/// What a peer can do beyond the first release of the protocol. Peers tell each other as each link opens.
///
/// Bits 0 to 31 are for the library, which keeps them to itself, and the rest for apps. An earlier release sends none.
public struct Capabilities: OptionSet, Hashable, Sendable {
  /// The bits as they travel.
  public let rawValue: UInt64

  /// Keeps unknown bits too.
  public init(rawValue: UInt64) { self.rawValue = rawValue }

  /// The peer exchanges routes and takes circuits.
  static let relay: Capabilities = Capabilities(rawValue: 1)
  /// The peer answers offers of direct Wi-Fi, if only to say no.
  static let directWiFi: Capabilities = Capabilities(rawValue: 2)
  /// All that this release of the library has.
  static let library: Capabilities = [.relay, .directWiFi]

  /// One of the app's own, numbered from 0 to 31. What it means is agreed among the apps of one service type.
  /// Throws `invalidArgument` for any other number.
  public static func app(_ number: Int) throws(EarshotError) -> Capabilities {
    guard (0..<32).contains(number) else {
      throw EarshotError(.invalidArgument, "an app's capabilities are numbered from 0 to 31, so \(number) is none")
    }
    return Capabilities(rawValue: 1 << (32 + number))
  }
}
