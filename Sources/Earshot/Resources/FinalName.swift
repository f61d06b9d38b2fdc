import EarshotLinux

/// Makes a peer's name for a resource into names that stay inside one folder.
struct FinalName {
  private let stem: [UInt8]
  private let ending: [UInt8]

  init(_ offered: [UInt8], isFolder: Bool) {
    let last = Array(offered.split(separator: .slash).last ?? []).map { $0 == 0 ? UInt8(ascii: "_") : $0 }
    let name = last.isEmpty || last.isDots ? Array("unnamed".utf8) : last
    let dot = isFolder ? nil : name.dropFirst().suffix(16).lastIndex(of: .dot)
    let tar = Array(".tar".utf8)
    let split = dot.map { $0 > tar.count && name[..<$0].suffix(tar.count) == tar[...] ? $0 - tar.count : $0 }
    (stem, ending) = (Array(name[..<(split ?? name.count)]), Array(name[(split ?? name.count)...]))
  }

  /// `photo.jpg` for 0, then `photo (1).jpg` and so on.
  func candidate(_ number: Int) -> OpenFile.Name {
    let tail = (number == 0 ? [] : Array(" (\(number))".utf8)) + ending
    var length = min(stem.count, TreeEntry.nameBytes - tail.count)
    while length < stem.count, length > 1, UTF8.isContinuation(stem[length]) { length -= 1 }
    return stem[..<length] + tail
  }
}
