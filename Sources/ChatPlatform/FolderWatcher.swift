import CLinux
import EarshotLinux
import Glibc

/// Reports changes in folders once they have settled, for as long as the process lives.
@MainActor
package final class FolderWatcher {
  private let descriptor: Int32 = inotify_init1(Int32(IN_NONBLOCK | IN_CLOEXEC))
  private var pending: Task<Void, any Error>?

  package init(settling: Duration, onChange: @escaping @MainActor () -> Void) {
    _ = try? Reactor.shared.watch(descriptor, for: .readable) { [descriptor] _ in
      while (try? Files.readSome(from: descriptor, upTo: 4096)) != nil {}
      Task { @MainActor in
        self.pending?.cancel()
        self.pending = Task {
          try await Task.sleep(for: settling)
          onChange()
        }
      }
    }
  }

  /// `changes` is a mask of inotify's events.
  package func watch(_ folder: String, for changes: Int32) throws(SystemError) {
    try systemCall("inotify") { inotify_add_watch(descriptor, folder, UInt32(changes)) }
  }
}
