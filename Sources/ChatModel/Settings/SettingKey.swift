/// Every setting, with the values that it takes.
package enum SettingKey: String, CaseIterable, Sendable {
  case name, visible, accept
  case acceptFiles = "accept-files"
  case offerExpiry = "offer-expiry"
  case prefer, relay
  case directWiFi = "direct-wifi"
  case transports, adapter, port, downloads, quota, notify, bell, typing
  case logLevel = "log-level"

  package static let transportKinds: [String] = ["tcp", "rfcomm", "le"]

  /// Takes any letter case, and an underscore or a space for a hyphen.
  package init(typed: String) throws(EarshotError) {
    guard let key = Self(rawValue: String(typed.lowercased().map { $0 == "_" || $0 == " " ? "-" : $0 })) else {
      let keys = Self.allCases.map(\.rawValue).joined(separator: ", ")
      throw EarshotError(.invalidArgument, "there is no setting \"\(typed.printable)\"; use one of: \(keys)")
    }
    self = key
  }

  /// The one spelling of what was typed.
  package func canonical(_ typed: String) throws(EarshotError) -> String {
    guard let value = interpret(typed) else {
      let shown = String(typed.prefix(80)).printable
      throw EarshotError(.invalidArgument, "\(rawValue) cannot be \"\(shown)\"; use \(expectation)")
    }
    return value
  }

  private func interpret(_ typed: String) -> String? {
    let word = typed.trimmed.lowercased()
    switch self {
    case .name:
      // Nobody could type a name with a no-break space in it.
      let name = String(typed.trimmed.map { $0.isWhitespace ? " " : $0 })
      return (1...Limits.nameBytes).contains(name.utf8.count) && typed.printable == typed ? name : nil
    case .visible, .notify, .bell, .typing:
      if ["true", "yes", "y", "on", "1"].contains(word) { return "true" }
      return ["false", "no", "n", "off", "0"].contains(word) ? "false" : nil
    case .accept: return Settings.Acceptance(rawValue: word)?.rawValue
    case .acceptFiles: return ["ask", "contacts"].contains(word) ? word : nil
    case .relay: return ["contacts", "none"].contains(word) ? word : nil
    case .directWiFi: return DirectWiFiPolicy(rawValue: word)?.rawValue
    case .offerExpiry, .quota: return UInt32(word).flatMap { $0 == 0 ? nil : String($0) }
    case .prefer: return word == "wi-fi" ? "wifi" : ["auto", "bluetooth", "wifi"].contains(word) ? word : nil
    case .transports:
      let kinds = word == "all" ? Self.transportKinds : word.split { $0 == "," || $0.isWhitespace }.map(String.init)
      guard !kinds.isEmpty, kinds.allSatisfy(Self.transportKinds.contains) else { return nil }
      return Self.transportKinds.filter(kinds.contains).joined(separator: ",")
    case .logLevel: return LogLevel(rawValue: word == "warn" ? "warning" : word)?.rawValue
    case .adapter: return Self.adapter(in: word)
    case .port: return UInt16(word).flatMap { $0 == 0 ? nil : String($0) }
    case .downloads: return (typed.hasPrefix("/") || typed.hasPrefix("~/")) && typed.printable == typed ? typed : nil
    }
  }

  private static func adapter(in word: String) -> String? {
    if word == "auto" { return word }
    if word.hasPrefix("hci") { return UInt16(word.dropFirst("hci".count)).map { "hci\($0)" } }
    let pairs = word.split(omittingEmptySubsequences: false) { $0 == ":" || $0 == "-" }
    guard pairs.count == 6, pairs.allSatisfy({ Hex.decode(String($0))?.count == 1 }) else { return nil }
    return pairs.joined(separator: ":").uppercased()
  }

  /// The values that are single words, for completion.
  package var choices: [String] {
    let words = expectation.split { $0 == " " || $0 == "," }.map(String.init)
    return self == .name ? [] : words.filter { $0.allSatisfy(\.isLetter) && interpret($0) == $0 }
  }

  package var expectation: String {
    switch self {
    case .name: "1 to \(Limits.nameBytes) bytes of UTF-8, without control characters"
    case .visible, .notify, .bell, .typing: "true or false"
    case .accept: "ask, all, contacts or none"
    case .acceptFiles: "ask or contacts"
    case .relay: "contacts or none"
    case .directWiFi: "auto, ask or never"
    case .offerExpiry: "a whole number of seconds, 1 or more"
    case .quota: "a whole number of megabytes, 1 or more"
    case .prefer: "auto, bluetooth or wifi"
    case .transports: "one or more of \(Self.transportKinds.joined(separator: ",")), with commas between"
    case .adapter: "auto, a name such as hci1, or an address such as 00:00:5E:00:53:01"
    case .logLevel: LogLevel.expectation
    case .port: "a number from 1 to 65535"
    case .downloads: "a folder's path that starts with / or ~/"
    }
  }
}
