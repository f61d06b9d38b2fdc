import EarshotCore
import EarshotLinux
import EarshotSession
import Glibc

/// Builds a tree from a peer's records. It follows no link and replaces nothing, so all stays inside its folder.
final class TreeWriter {
  private struct Level {
    let folder: OpenFile
    var modified: FileTime?
    /// The sender's name for the latest entry.
    var latest: OpenFile.Name = []
  }

  /// A file system has refused an entry.
  struct Refusal: Error {
    /// Inside the tree, in the sender's names.
    let path: String
    let isLink: Bool
    let cause: SystemError
  }

  /// Told the sender's path of each entry that has to get another name, and that name.
  var onRename: (String, String) -> Void = { _, _ in }
  private var space: DiskSpace = DiskSpace()
  private let header: ResourceOffer.Header
  private let topName: OpenFile.Name
  /// The folder that takes entries of each depth.
  private var levels: [Level]
  private var file: OpenFile?
  private var fileOffset: Int = 0
  private var finishedBytes: Int = 0
  private var entryCount: Int = 0

  init(_ topName: OpenFile.Name, in folder: OpenFile, expecting header: ResourceOffer.Header) {
    (self.topName, self.header, levels) = (topName, header, [Level(folder: folder)])
  }

  var position: Int { finishedBytes + fileOffset }
  var isComplete: Bool { file == nil && entryCount == header.entryCount && entryCount > 0 && position == header.size }

  /// With `isStored`, the record is on disk already and is only followed. Throws `SystemError` for the disk's faults.
  func apply(_ record: TreeRecord, isStored: Bool = false) throws {
    switch (record, file) {
    case (.entry(let entry), nil):
      try check(entry)
      try add(entry, isStored: isStored)
    case (.block(let offset, let bytes), let file?):
      try advance(to: offset)
      try advance(to: offset + bytes.count)
      guard !isStored else { return }
      try space.claim(bytes.count, on: file)
      try file.write(bytes, at: offset)
    case (.endOfFile(let size, let modified), let ending?):
      try advance(to: size)
      if !isStored { try systemCall("truncate") { ftruncate(ending.descriptor, size) } }
      if !isStored, let modified { ending.setModified(modified.value) }
      (file, fileOffset, finishedBytes) = (nil, 0, position)
    default:
      throw EarshotError.violation("the parts of a transfer are out of order")
    }
  }

  private func advance(to offset: Int) throws(EarshotError) {
    guard offset >= fileOffset, offset <= header.size - finishedBytes else {
      throw .violation("it sent other bytes than it offered")
    }
    fileOffset = offset
  }

  private func check(_ entry: TreeEntry) throws(EarshotError) {
    entryCount += 1
    let isInPlace =
      entryCount == 1
      ? entry.depth == 0 && entry.kind == (header.isFolder ? .folder : .file)
      : (1..<levels.count).contains(entry.depth)
    guard isInPlace, entryCount <= header.entryCount else { throw .violation("it sent other files than it offered") }
    guard entry.hasUsableName, entry.kind != .link || entry.staysInside else {
      throw .violation("a name or link in it points outside its folder")
    }
  }

  private func add(_ entry: TreeEntry, isStored: Bool) throws {
    levels.removeSubrange((entry.depth + 1)...)
    let parent = levels[entry.depth]
    levels[entry.depth].latest = entry.name
    if !isStored { try space.claim(DiskSpace.entryBytes, on: parent.folder) }
    // A new entry gives its folder the time of now. It is set back at once, so that it is right after an outage too.
    defer { if !isStored, let time = parent.modified { parent.folder.setModified(time.value) } }
    do throws(SystemError) {
      try make(entry, as: entry.depth == 0 ? topName : entry.name, in: parent.folder, isStored: isStored)
    } catch {
      // Names come in order, so a later one that exists differs only in what this file system ignores, such as case.
      let isNamesake = error.number == EEXIST && parent.latest.lexicographicallyPrecedes(entry.name)
      guard entry.depth > 0, !isStored else { throw error }
      let path = levels.dropFirst().map { String(fileSystemBytes: $0.latest) }.joined(separator: "/")
      let name = FinalName(entry.name, isFolder: entry.kind == .folder, isPortable: true).free(in: parent.folder)
      guard error.refusesName || isNamesake, (try? make(entry, as: name, in: parent.folder, isStored: false)) != nil
      else { throw Refusal(path: path, isLink: entry.kind == .link, cause: error) }
      onRename(path, String(fileSystemBytes: name))
    }
  }

  private func make(_ entry: TreeEntry, as name: OpenFile.Name, in parent: OpenFile, isStored: Bool) throws(SystemError)
  {
    switch entry.kind {
    case .file:
      let flags = O_WRONLY | O_NOFOLLOW | (isStored ? 0 : O_CREAT | O_EXCL)
      file = try parent.open(name, flags, mode: entry.isExecutable ? 0o777 : 0o666)
    case .folder:
      if !isStored { try parent.makeFolder(name) }
      levels.append(Level(folder: try parent.openFolder(name), modified: entry.modified))
    case .link:
      if !isStored { try parent.makeLink(name, to: entry.target) }
    }
    if !isStored, let time = entry.modified { parent.setModified(time.value, of: name) }
  }
}
