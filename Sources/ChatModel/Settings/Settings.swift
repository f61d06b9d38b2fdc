/// The value of every setting, checked, with defaults for those that are not given.
package struct Settings: Equatable, Sendable {
  /// What happens to an invitation.
  package enum Acceptance: String, Sendable {
    case ask, all, contacts, none
  }

  private static let defaultPort: UInt16 = 47474
  private let defaultName: String
  private let home: String
  private let downloadFolder: String
  private var given: [SettingKey: String] = [:]

  package init(defaultName: String, home: String = "/", downloadFolder: String = "/") {
    (self.defaultName, self.home, self.downloadFolder) = (defaultName, home, downloadFolder)
  }

  package mutating func set(_ key: SettingKey, to typed: String) throws(EarshotError) {
    given[key] = try key.canonical(typed)
  }

  package subscript(key: SettingKey) -> String { given[key] ?? defaultValue(of: key) }

  package var name: String { self[.name] }
  package var isVisible: Bool { self[.visible] == "true" }
  package var acceptance: Acceptance { Acceptance(rawValue: self[.accept]) ?? .ask }
  package var notifies: Bool { self[.notify] == "true" }
  package var ringsBell: Bool { self[.bell] == "true" }
  package var sharesTyping: Bool { self[.typing] == "true" }
  package var asksForFiles: Bool { self[.acceptFiles] == "ask" }
  package var relays: Bool { self[.relay] == "contacts" }
  /// Such a network carries only TCP.
  package var directWiFi: DirectWiFiPolicy {
    transports.contains("tcp") ? DirectWiFiPolicy(rawValue: self[.directWiFi]) ?? .never : .never
  }
  package var quotaBytes: Int { (Int(self[.quota]) ?? 0) * 1_000_000 }
  package var offerExpirySeconds: Int64 { Int64(self[.offerExpiry]) ?? 0 }
  package var downloads: String {
    var path = self[.downloads].hasPrefix("~/") ? home + self[.downloads].dropFirst() : self[.downloads]
    while path.count > 1, path.hasSuffix("/") { path.removeLast() }
    return path
  }
  package var transports: [String] { self[.transports].split(separator: ",").map(String.init) }
  /// Nil leaves the choice of Bluetooth adapter to the library.
  package var adapter: String? { self[.adapter] == "auto" ? nil : self[.adapter] }
  package var port: UInt16 { UInt16(self[.port]) ?? Self.defaultPort }
  package var logLevel: LogLevel { LogLevel(rawValue: self[.logLevel]) ?? .info }
  /// Nil is the best link, whichever that is.
  package var preference: Medium? { ["bluetooth": .bluetooth, "wifi": .wifi][self[.prefer]] }

  private func defaultValue(of key: SettingKey) -> String {
    switch key {
    case .name: defaultName
    case .visible, .notify, .bell, .typing: "true"
    case .accept, .acceptFiles: "ask"
    case .offerExpiry: String(24 * 3600)
    case .relay: "contacts"
    case .quota: "4000"
    case .prefer, .directWiFi, .adapter: "auto"
    case .transports: SettingKey.transportKinds.joined(separator: ",")
    case .logLevel: LogLevel.info.rawValue
    case .port: String(Self.defaultPort)
    case .downloads: "\(downloadFolder)/Earshot"
    }
  }
}
