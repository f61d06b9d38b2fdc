import ChatControl
import ChatPlatform

enum ConfigCommand {
  static let command: Command = Command(
    name: "config", summary: "Read or change a setting", operands: [.optional("SETTING"), .optional("VALUE")],
    details: (["A running service follows at once. The settings and their values:"] + keys).joined(separator: "\n"),
    examples: ["earshot config name 'Ada L'", "earshot config prefer bluetooth"], run: run)

  private static var keys: [String] { SettingKey.allCases.map { "  \($0.rawValue): \($0.expectation)" } }

  /// The change is in effect when this returns.
  @discardableResult
  static func set(_ key: SettingKey, to value: String, of profile: UserProfile) throws -> Settings {
    let settings = try SettingsFile(of: profile).set(key, to: value)
    try ControlClient.connect(dataFolder: profile.dataFolder)?.ask(.reloadSettings)
    return settings
  }

  private static func run(_ invocation: Invocation) throws {
    let profile = try invocation.profile()
    guard let key = try invocation.operands.first.map(key) else {
      let settings = try SettingsFile(of: profile).load()
      let lines = SettingKey.allCases.map { "\($0.rawValue) = \(settings[$0])" }
      return try invocation.report(json(of: SettingKey.allCases, in: settings), or: lines.joined(separator: "\n"))
    }
    let value = invocation.operands.dropFirst().first
    let settings = try value.map { try set(key, to: $0, of: profile) } ?? SettingsFile(of: profile).load()
    try invocation.report(
      json(of: [key], in: settings), or: value == nil ? settings[key] : "\(key.rawValue) = \(settings[key])")
  }

  private static func key(_ typed: String) throws(Failure) -> SettingKey {
    do {
      return try SettingKey(typed: typed)
    } catch {
      let hint = Suggestion.hint(for: typed, among: SettingKey.allCases.map(\.rawValue))
      throw Failure(
        .usage, hint.isEmpty ? error.message : "there is no setting \"\(typed)\"; \(hint)`earshot config` lists them")
    }
  }

  private static func json(of keys: [SettingKey], in settings: Settings) -> JSON {
    let typed: [SettingKey: any JSONValue] = [
      .visible: settings.isVisible, .notify: settings.notifies, .bell: settings.ringsBell,
      .typing: settings.sharesTyping, .port: Int(settings.port),
      .offerExpiry: settings.offerExpirySeconds, .quota: Int(settings[.quota]) ?? 0,
    ]
    return JSON(keys.map { ($0.rawValue, typed[$0] ?? settings[$0]) })
  }
}
