import CLinux
import EarshotLinux

/// Settles when freed memory goes back to the kernel. By itself glibc returns a transfer's buffers only to fault them
/// in again, and yet keeps nearly all that a crowd of callers once took.
package enum Allocator {
  package static func tune() {
    mallopt(M_TRIM_THRESHOLD, 16 << 20)
    mallopt(M_MMAP_THRESHOLD, 4 << 20)
    // `malloc_trim` shortens only the main arena, so each further one would keep as much as the threshold.
    mallopt(M_ARENA_MAX, 1)
    trimFromTimeToTime()
  }

  private static func trimFromTimeToTime() {
    Reactor.shared.schedule(after: .seconds(10)) {
      malloc_trim(0)
      trimFromTimeToTime()
    }
  }
}
