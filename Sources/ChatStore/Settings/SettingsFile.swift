import CLinux
import EarshotCore
import EarshotLinux
import Glibc

/// A profile's settings on disk.
package struct SettingsFile: Sendable {
  private let profile: UserProfile

  package init(of profile: UserProfile) { self.profile = profile }

  /// Where the settings really are, since people link the file into a repository of their own.
  package var resolvedPath: String {
    guard let resolved = realpath(profile.settingsPath, nil) else { return profile.settingsPath }
    defer { free(resolved) }
    return String(cString: resolved)
  }

  /// A missing file means the defaults. An error names the file and the line.
  package func load() throws(EarshotError) -> Settings { try settings(in: read()) }

  /// Returns the settings as they then are. A file that would still be faulty is left alone.
  @discardableResult
  package func set(_ key: SettingKey, to typed: String) throws(EarshotError) -> Settings {
    let value = try key.canonical(typed)
    let lock = try writing { () throws(SystemError) in try lockFolder() }
    defer { close(lock) }
    var text = try read()
    text.set(key, to: value)
    let settings = try settings(in: text)
    try writing { () throws(SystemError) in try Files.writeAtomically(text.bytes, to: resolvedPath) }
    return settings
  }

  /// Keeps two commands from undoing each other's change.
  private func lockFolder() throws(SystemError) -> Int32 {
    try Files.makeFolders(profile.configFolder)
    let folder = try systemCall("open") { open(profile.configFolder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) }
    // Some network file systems cannot lock a folder, which is no reason to refuse the change.
    _ = try? systemCall("flock") { flock(folder, LOCK_EX) }
    return folder
  }

  private func read() throws(EarshotError) -> SettingsText {
    let bytes: [UInt8]
    do {
      bytes = try Files.read(profile.settingsPath) ?? []
    } catch {
      throw EarshotError(.storage, "cannot read \(profile.settingsPath): \(error.reason); mend or remove the file")
    }
    return try namingFile { () throws(EarshotError) in try SettingsText(bytes: bytes) }
  }

  private func settings(in text: SettingsText) throws(EarshotError) -> Settings {
    var settings = Settings(defaultName: profile.defaultDisplayName)
    try namingFile { () throws(EarshotError) in try text.apply(to: &settings) }
    return settings
  }

  private func namingFile<Value>(_ body: () throws(EarshotError) -> Value) throws(EarshotError) -> Value {
    do {
      return try body()
    } catch {
      throw EarshotError(error.code, "\(profile.settingsPath), \(error)")
    }
  }

  private func writing<Value>(_ body: () throws(SystemError) -> Value) throws(EarshotError) -> Value {
    do {
      return try body()
    } catch {
      throw EarshotError(
        .storage, "cannot write \(profile.settingsPath): \(error.reason); check the folder's permissions and free space"
      )
    }
  }
}
