import EarshotCore
import EarshotLinux
import Glibc

/// Lists a file, or a folder and all in it, in the order of `TreeRecord`. Only the top may be reached through a link.
final class TreeWalker {
  private struct Level {
    let folder: OpenFile
    var current: OpenFile.Name
    var rest: ArraySlice<OpenFile.Name> = []
  }

  private let shownPath: String
  private var levels: [Level]
  private var hasBegun: Bool = false

  /// `shownPath` names the top in errors.
  init(_ name: OpenFile.Name, in folder: OpenFile, shownPath: String) {
    self.shownPath = shownPath
    levels = [Level(folder: folder, current: name)]
  }

  convenience init(path: String) { self.init(path.fileSystemBytes, in: .workingFolder, shownPath: path) }

  /// Of the latest entry.
  var path: String {
    ([shownPath] + levels.dropFirst().filter { !$0.current.isEmpty }.map { String(fileSystemBytes: $0.current) })
      .joined(separator: "/").printable
  }

  func next() throws(EarshotError) -> (entry: TreeEntry, status: stat)? {
    if hasBegun {
      while levels.last?.rest.isEmpty == true { levels.removeLast() }
      guard let index = levels.indices.last, let name = levels[index].rest.popFirst() else { return nil }
      levels[index].current = name
    }
    hasBegun = true
    let (entry, status) = try explained { () throws(SystemError) in try visit() }
    guard let entry else { throw refusal("it is not a file, a folder or a symbolic link; leave it out") }
    guard entry.kind != .link || entry.staysInside else {
      throw refusal("it is a link that may lead out of the folder; remove it, or pack the folder with tar")
    }
    guard entry.depth <= TreeEntry.deepest else {
      throw refusal("it lies more than \(TreeEntry.deepest) folders deep; pack the folder with tar")
    }
    return (entry, status)
  }

  /// Opens the latest entry, which is a file.
  func openFile() throws(EarshotError) -> OpenFile {
    let level = levels[levels.count - 1]
    return try explained { () throws(SystemError) in
      try level.folder.open(level.current, O_RDONLY | O_NONBLOCK | (levels.count > 1 ? O_NOFOLLOW : 0))
    }
  }

  func explained<Value>(_ body: () throws(SystemError) -> Value) throws(EarshotError) -> Value {
    do {
      return try body()
    } catch {
      let remedy = error.number == ENOENT ? "check the path" : "check that you may read it"
      throw EarshotError(.storage, "cannot read \(path): \(error.reason); \(remedy)")
    }
  }

  private func visit() throws(SystemError) -> (TreeEntry?, stat) {
    let (depth, level) = (levels.count - 1, levels[levels.count - 1])
    let status = try level.folder.status(of: level.current, followingLink: depth == 0)
    var entry = TreeEntry(depth: depth, kind: .file, name: depth == 0 ? [] : level.current)
    switch status.st_mode & S_IFMT {
    case S_IFREG:
      entry.isExecutable = status.st_mode & S_IXUSR != 0
    case S_IFLNK:
      (entry.kind, entry.target) = (.link, try level.folder.linkTarget(of: level.current))
    case S_IFDIR:
      entry.kind = .folder
      let folder = try level.folder.openFolder(level.current, followingLink: depth == 0)
      levels.append(Level(folder: folder, current: [], rest: try folder.names()[...]))
    default:
      return (nil, status)
    }
    if entry.kind != .file { entry.modified = FileTime(of: status) }
    return (entry, status)
  }

  func refusal(_ reason: String) -> EarshotError {
    EarshotError(.invalidArgument, "cannot send \(path): \(reason)")
  }
}

extension stat {
  /// Changes whenever the contents may have. Device and inode numbers are left out, as they may change with a mount.
  var stamp: [Int] { [st_size, st_mtim.tv_sec, st_mtim.tv_nsec, st_ctim.tv_sec, st_ctim.tv_nsec] }
}
