import Glibc

/// The files that are at a database's path at one moment.
///
/// SQLite goes on writing to files that have been deleted or replaced, and reports success.
struct DatabaseFiles: Equatable {
  /// The device and inode of the main file, the write-ahead log and its index. Empty for one that is missing.
  let identities: [[UInt]]
  /// The sizes and times of the first two. Readers write to the index.
  private let stamps: [[Int]]

  init(at path: String) {
    let files = [path, "\(path)-wal", "\(path)-shm"].map { file -> stat? in
      var status = stat()
      return stat(file, &status) == 0 ? status : nil
    }
    identities = files.map { $0.map { [UInt($0.st_dev), UInt($0.st_ino)] } ?? [] }
    stamps = files.prefix(2).map { $0.map { [$0.st_size, $0.st_mtim.tv_sec, $0.st_mtim.tv_nsec] } ?? [] }
  }
}
