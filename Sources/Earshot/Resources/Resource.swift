import EarshotCore
import EarshotLinux
import EarshotTLS
import Glibc

/// A file or folder to send, as it was when this value was made.
///
/// In paths and names, a byte that is not UTF-8 is written as the code point U+10FF00 plus its value.
public struct Resource: Sendable {
  /// Where it is.
  public let path: String
  /// What the receiver is told to call it.
  public let name: String
  /// The bytes of all its files.
  public let size: Int
  /// Whether it is a folder.
  public let isFolder: Bool
  /// Differs after any change of it. It is made from names, sizes and times, and not from the contents.
  public let fingerprint: String

  /// How many files, folders and links it has, itself included.
  public let entryCount: Int

  /// Looks through the file or folder, and checks that all of it can be sent. `name` defaults to its own.
  ///
  /// Throws `storage` for what cannot be read. Throws `invalidArgument` for a device, socket or pipe, for a file
  /// whose size is not that of its contents, as in `/proc`, and for a symbolic link in a folder that may lead out of
  /// it. A link at `path` itself is followed.
  public init(path: String, name: String? = nil) async throws {
    self = try await withBlockingAllowed { try Resource(surveying: path, name: name) }
  }

  /// Reads all of it, and returns a SHA-256 hash that an equal copy has too, whatever its own name, times and modes.
  public func contentHash() async throws -> [UInt8] {
    try await withBlockingAllowed {
      let reader = TreeReader(TreeWalker(path: path))
      let digest = TreeDigest(key: [UInt8](repeating: 0, count: Checksum.keyBytes), isHashed: true)
      while let record = try reader.next() {
        try Task.checkCancellation()
        digest.add(record)
      }
      return digest.takeHash() ?? []
    }
  }

  package init(surveying path: String, name: String?) throws {
    guard !path.utf8.contains(0) else { throw EarshotError(.invalidArgument, "a path cannot hold a NUL character") }
    let walker = TreeWalker(path: path)
    var hasher = SHA256()
    var (size, count, isFolder) = (0, 0, false)
    while let (entry, status) = try walker.next() {
      try Task.checkCancellation()
      count += 1
      isFolder = isFolder || entry.kind == .folder
      hasher.update(TransferMessage.record(.entry(entry).untimed).encoded.head)
      guard entry.kind == .file else { continue }
      guard try !walker.openFile().misstatesSize(status) else {
        throw walker.refusal("its size is not that of its contents; copy it to an ordinary file first")
      }
      size += status.st_size
      status.stamp.withUnsafeBytes { hasher.update($0) }
    }
    (self.path, self.size, self.isFolder, entryCount) = (path, size, isFolder, count)
    self.name = name ?? Self.ownName(of: path)
    fingerprint = Hex.encode(hasher.finalize().prefix(16))
    guard (1...TreeEntry.nameBytes).contains(self.name.fileSystemBytes.count) else {
      throw EarshotError(.invalidArgument, "a resource's name has 1 to \(TreeEntry.nameBytes) bytes; give it another")
    }
  }

  private static func ownName(of path: String) -> String {
    var name = Array(path.fileSystemBytes.split(separator: .slash).last ?? [])
    if name.isDots, let real = realpath(path.fileSystemBytes.cString, nil) {
      let bytes = Array(UnsafeRawBufferPointer(start: real, count: strlen(real)))
      name = Array(bytes.split(separator: .slash).last ?? [])
      free(real)
    }
    return String(fileSystemBytes: name)
  }
}

/// How far a transfer has come.
public struct TransferProgress: Hashable, Sendable {
  /// What the receiver has written, including what an earlier attempt left.
  public let doneBytes: Int
  /// The size of the resource.
  public let totalBytes: Int

  /// From 0 to 1.
  public var fraction: Double { totalBytes == 0 ? 1 : Double(doneBytes) / Double(totalBytes) }
}
