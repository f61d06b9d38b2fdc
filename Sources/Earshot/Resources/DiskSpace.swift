import EarshotLinux
import Glibc

/// Stops a download before it has filled its disk, which the rest of the system needs too.
package struct DiskSpace {
  /// What a file, folder or link takes by itself.
  static let entryBytes: Int = 4096
  private static let largestReserve: Int = 512 << 20
  private static let checkInterval: Int = 4 << 20

  /// What may be written before the disk is asked again.
  private var allowance: Int = 0

  package init() {}

  /// Throws `ENOSPC` unless a fiftieth of the disk, or `largestReserve`, stays free.
  package mutating func claim(_ bytes: Int, on file: OpenFile) throws(SystemError) {
    if bytes > allowance {
      var disk = statvfs()
      // Some file systems report no size at all.
      guard fstatvfs(file.descriptor, &disk) == 0, disk.f_blocks > 0 else { return }
      let unit = Double(disk.f_frsize)
      let reserve = min(Double(disk.f_blocks) * unit / 50, Double(Self.largestReserve))
      allowance = Int(min(Double(disk.f_bavail) * unit - reserve, Double(Self.checkInterval)))
      guard bytes <= allowance else { throw SystemError("write", number: ENOSPC) }
    }
    allowance -= bytes
  }
}
