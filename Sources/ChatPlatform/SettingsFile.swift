import CLinux
import EarshotLinux
import FoundationEssentials
import Glibc

/// A profile's settings on disk.
package struct SettingsFile: Sendable {
  private let profile: UserProfile

  package init(of profile: UserProfile) { self.profile = profile }

  /// Where the settings really are, since people link the file into a repository of their own.
  var resolvedPath: String { Files.realPath(of: profile.settingsPath) }

  /// A missing file means the defaults. An error names the file and the line.
  package func load() throws(EarshotError) -> Settings { try settings(in: read()) }

  /// Returns the settings as they then are. A file that would still be faulty is left alone.
  @discardableResult
  package func set(_ key: SettingKey, to typed: String) throws -> Settings {
    let value = try key.canonical(typed)
    do {
      let lock = try lockFolder()
      defer { close(lock) }
      var text = try read()
      text.set(key, to: value)
      let settings = try settings(in: text)
      try Files.writeAtomically(text.bytes, to: resolvedPath)
      return settings
    } catch let error as SystemError {
      let remedy = "check the folder's permissions and free space"
      throw EarshotError(.storage, "cannot write \(profile.settingsPath): \(error.reason); \(remedy)")
    }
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
    var encoding = String.Encoding.utf8
    do {
      // This refuses what is too large, or is no file, before Foundation reads all of it.
      guard try Files.read(profile.settingsPath)?.isEmpty == false else { return SettingsText("") }
      let text = try String(contentsOfFile: profile.settingsPath, usedEncoding: &encoding)
      // Swift 6.0 leaves the byte-order mark in.
      return SettingsText(String(text.trimmingPrefix("\u{FEFF}")))
    } catch let error as SystemError {
      throw EarshotError(.storage, "cannot read \(profile.settingsPath): \(error.reason); mend or remove the file")
    } catch {
      throw EarshotError(.invalidArgument, "\(profile.settingsPath) is not UTF-8; save the file as UTF-8")
    }
  }

  private func settings(in text: SettingsText) throws(EarshotError) -> Settings {
    var settings = profile.defaultSettings
    do {
      try text.apply(to: &settings)
    } catch {
      throw EarshotError(error.code, "\(profile.settingsPath), \(error)")
    }
    return settings
  }
}
