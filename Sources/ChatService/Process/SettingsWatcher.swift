import CLinux
import ChatStore
import EarshotLinux
import Glibc

/// Notices edits of the settings file for as long as the process lives. It watches folders, as editors replace files.
@MainActor
final class SettingsWatcher {
  /// Some editors move the old file away before they write the new one, and no file would mean the defaults.
  private static let settling: Duration = .milliseconds(100)
  private let descriptor: Int32 = inotify_init1(Int32(IN_NONBLOCK | IN_CLOEXEC))
  private let profile: UserProfile
  private let log: Log
  private let onChange: @MainActor () async -> Void
  private var pending: Task<Void, any Error>?

  init(profile: UserProfile, log: Log, onChange: @escaping @MainActor () async -> Void) {
    self.profile = profile
    self.log = log
    self.onChange = onChange
    try? Files.makeFolders(profile.configFolder)
    watchFolders()
    _ = try? Reactor.shared.watch(descriptor, for: .readable) { [descriptor] _ in
      var events = [UInt8](repeating: 0, count: 4096)
      while read(descriptor, &events, 4096) > 0 {}
      Task { @MainActor in self.noteChange() }
    }
  }

  private func noteChange() {
    pending?.cancel()
    pending = Task {
      try await Task.sleep(for: Self.settling)
      watchFolders()
      Task { await onChange() }
    }
  }

  /// The parent tells of a folder that is replaced, and a linked file changes where it really is.
  private func watchFolders() {
    let changes = UInt32(IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_DELETE)
    inotify_add_watch(descriptor, Files.parent(of: profile.configFolder), UInt32(IN_CREATE | IN_MOVED_TO))
    for folder in Set([profile.configFolder, Files.parent(of: SettingsFile(of: profile).resolvedPath)])
    where inotify_add_watch(descriptor, folder, changes) < 0 {
      log.write("cannot watch \(folder) (\(SystemError("inotify").reason)); edits by hand need a restart", .warning)
    }
  }
}
