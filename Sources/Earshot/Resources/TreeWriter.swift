import EarshotCore
import EarshotLinux
import EarshotSession
import Glibc

/// Builds a tree from a peer's records. It follows no link and replaces nothing, so all stays inside its folder.
final class TreeWriter {
  private let header: ResourceOffer.Header
  private let topName: OpenFile.Name
  /// The folder that takes entries of each depth.
  private var folders: [OpenFile]
  private var file: OpenFile?
  private var fileOffset: Int = 0
  private var finishedBytes: Int = 0
  private var entryCount: Int = 0

  init(_ topName: OpenFile.Name, in folder: OpenFile, expecting header: ResourceOffer.Header) {
    (self.topName, self.header, folders) = (topName, header, [folder])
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
      if !isStored { try file.write(bytes, at: offset) }
    case (.endOfFile(let size), let ending?):
      try advance(to: size)
      if !isStored { try systemCall("truncate") { ftruncate(ending.descriptor, size) } }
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
      : (1..<folders.count).contains(entry.depth)
    guard isInPlace, entryCount <= header.entryCount else { throw .violation("it sent other files than it offered") }
    guard entry.hasUsableName, entry.kind != .link || entry.staysInside else {
      throw .violation("a name or link in it points outside its folder")
    }
  }

  private func add(_ entry: TreeEntry, isStored: Bool) throws(SystemError) {
    folders.removeSubrange((entry.depth + 1)...)
    let (parent, name) = (folders[entry.depth], entry.depth == 0 ? topName : entry.name)
    switch entry.kind {
    case .file:
      let flags = O_WRONLY | O_NOFOLLOW | (isStored ? 0 : O_CREAT | O_EXCL)
      file = try parent.open(name, flags, mode: entry.isExecutable ? 0o777 : 0o666)
    case .folder:
      if !isStored { try parent.makeFolder(name) }
      folders.append(try parent.openFolder(name))
    case .link:
      if !isStored { try parent.makeLink(name, to: entry.target) }
    }
  }
}
