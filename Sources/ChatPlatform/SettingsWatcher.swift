import CLinux
import EarshotLinux
import Glibc

/// Notices edits of the settings file for as long as the process lives. It watches folders, as editors replace files.
@MainActor
package final class SettingsWatcher {
  /// Some editors move the old file away before they write the new one, and no file would mean the defaults.
  private static let settling: Duration = .milliseconds(100)
  private let profile: UserProfile
  private let log: Log
  private let onChange: @MainActor () async -> Void
  private lazy var folders: FolderWatcher = FolderWatcher(settling: Self.settling) { self.noteChange() }

  package init(profile: UserProfile, log: Log, onChange: @escaping @MainActor () async -> Void) {
    (self.profile, self.log, self.onChange) = (profile, log, onChange)
    try? Files.makeFolders(profile.configFolder)
    watchFolders()
  }

  private func noteChange() {
    watchFolders()
    Task { await onChange() }
  }

  /// The parent tells of a folder that is replaced, and a linked file changes where it really is.
  private func watchFolders() {
    try? folders.watch(Files.parent(of: profile.configFolder), for: IN_CREATE | IN_MOVED_TO)
    for folder in Set([profile.configFolder, Files.parent(of: SettingsFile(of: profile).resolvedPath)]) {
      do {
        try folders.watch(folder, for: IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_DELETE)
      } catch {
        log.write("cannot watch \(folder) (\(error.reason)); edits by hand need a restart", .warning)
      }
    }
  }
}
