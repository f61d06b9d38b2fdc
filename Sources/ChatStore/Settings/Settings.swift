import EarshotCore
import EarshotLinux

/// The value of every setting, checked, with defaults for those that are not given.
package struct Settings: Equatable, Sendable {
  /// What happens to an invitation.
  package enum Acceptance: String, Sendable {
    case ask, all, contacts, none
  }

  private static let defaultPort: UInt16 = 47474
  private let defaultName: String
  private var given: [SettingKey: String] = [:]

  package init(defaultName: String) { self.defaultName = defaultName }

  package mutating func set(_ key: SettingKey, to typed: String) throws(EarshotError) {
    given[key] = try key.canonical(typed)
  }

  package subscript(key: SettingKey) -> String { given[key] ?? defaultValue(of: key) }

  package var name: String { self[.name] }
  package var isVisible: Bool { self[.visible] == "true" }
  package var acceptance: Acceptance { Acceptance(rawValue: self[.accept]) ?? .ask }
  package var notifies: Bool { self[.notify] == "true" }
  package var asksForFiles: Bool { self[.acceptFiles] == "ask" }
  package var offerExpirySeconds: Int64 { Int64(self[.offerExpiry]) ?? 0 }
  package var downloads: String {
    var path = self[.downloads].hasPrefix("~/") ? Environment.home + self[.downloads].dropFirst() : self[.downloads]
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
    case .visible, .notify: "true"
    case .accept, .acceptFiles: "ask"
    case .offerExpiry: String(24 * 3600)
    case .prefer, .adapter: "auto"
    case .transports: SettingKey.transportKinds.joined(separator: ",")
    case .logLevel: LogLevel.info.rawValue
    case .port: String(Self.defaultPort)
    case .downloads: "\(Self.downloadFolder)/Earshot"
    }
  }

  /// Desktops record it in `user-dirs.dirs`, as `XDG_DOWNLOAD_DIR="$HOME/Downloads"`.
  private static var downloadFolder: String {
    let bytes = (try? Files.read("\(Environment.configHome)/user-dirs.dirs")) ?? []
    let line = String(decoding: bytes, as: UTF8.self).split(separator: "\n").last { $0.hasPrefix("XDG_DOWNLOAD_DIR=") }
    let recorded = line?.split(separator: "\"").dropFirst().first.map(String.init)
    let folder = Environment.variable("XDG_DOWNLOAD_DIR") ?? recorded ?? "$HOME/Downloads"
    return folder.hasPrefix("$HOME") ? Environment.home + folder.dropFirst("$HOME".count) : folder
  }
}
