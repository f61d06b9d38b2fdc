import EarshotLinux
import Glibc

/// Makes a peer's name for a file or folder into one that stays inside its folder, is free, and suits the file system.
package struct FinalName {
  /// eCryptfs, with encrypted names, has the lowest limit of the file systems in common use.
  private static let portableBytes: Int = 143

  private let stem: [UInt8]
  private let ending: [UInt8]
  private let limit: Int

  /// With `isPortable`, it keeps to what FAT, exFAT and NTFS take.
  package init(_ offered: [UInt8], isFolder: Bool, isPortable: Bool = false) {
    limit = isPortable ? Self.portableBytes : TreeEntry.nameBytes
    let last = Array(offered.split(separator: .slash).last ?? []).map { $0 == 0 ? UInt8(ascii: "_") : $0 }
    let name = last.isEmpty || last.isDots ? Array("unnamed".utf8) : isPortable ? Self.portable(last) : last
    let dot = isFolder ? nil : name.dropFirst().suffix(16).lastIndex(of: .dot)
    let tar = Array(".tar".utf8)
    let split = dot.map { $0 > tar.count && name[..<$0].suffix(tar.count) == tar[...] ? $0 - tar.count : $0 }
    (stem, ending) = (Array(name[..<(split ?? name.count)]), Array(name[(split ?? name.count)...]))
  }

  /// `photo.jpg` for 0, then `photo (1).jpg` and so on.
  func candidate(_ number: Int) -> OpenFile.Name {
    let tail = (number == 0 ? [] : Array(" (\(number))".utf8)) + ending
    var length = min(stem.count, limit - tail.count)
    while length < stem.count, length > 1, UTF8.isContinuation(stem[length]) { length -= 1 }
    return stem[..<length] + tail
  }

  /// The first free candidate, unless there are gaps. It doubles and halves, since thousands may share one name.
  package func free(in folder: OpenFile) -> OpenFile.Name {
    func isTaken(_ number: Int) -> Bool { (try? folder.status(of: candidate(number))) != nil }
    var (taken, free) = (-1, 0)
    while free < 1 << 30, isTaken(free) { (taken, free) = (free, max(free * 2, 1)) }
    while free - taken > 1, case let middle = (taken + free) / 2 {
      if isTaken(middle) { taken = middle } else { free = middle }
    }
    return candidate(free)
  }

  private static func portable(_ name: [UInt8]) -> [UInt8] {
    let refused = Set("\"*:<>?\\|\u{FFFD}".unicodeScalars)
    var text = String(decoding: name, as: UTF8.self).unicodeScalars.map { $0 < " " || refused.contains($0) ? "_" : $0 }
    if text.last == "." || text.last == " " { text[text.count - 1] = "_" }
    return text.flatMap(\.utf8)
  }
}

extension SystemError {
  /// How file systems refuse a name that is not taken. FAT and exFAT may say that there is no such file.
  var refusesName: Bool { [EINVAL, EILSEQ, ENAMETOOLONG, ENOENT].contains(number) }
}
