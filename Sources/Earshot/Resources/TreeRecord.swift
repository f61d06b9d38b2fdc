import EarshotCore
import EarshotLinux
import EarshotTLS

/// A file or folder is a sequence of these, depth first and in the order of the names' bytes.
/// Equal trees give equal sequences, so the start of one tells how far a copy of it has come.
enum TreeRecord: Equatable {
  case entry(TreeEntry)
  /// A part of the latest file. Blocks of zeros are left out.
  case block(offset: Int, ArraySlice<UInt8>)
  case endOfFile(size: Int)

  static let blockBytes: Int = 64 << 10
}

/// A file, folder or symbolic link.
struct TreeEntry: Equatable {
  enum Kind: UInt8 {
    case file = 0
    case folder = 1
    case link = 2
  }

  static let nameBytes: Int = 255
  static let targetBytes: Int = 4095
  /// Each level keeps a descriptor open.
  static let deepest: Int = 128

  /// 0 for the top, which has no name here.
  var depth: Int
  var kind: Kind
  var name: [UInt8] = []
  var target: [UInt8] = []
  var isExecutable: Bool = false

  /// Whether a link leads to somewhere inside the tree. After a name, `..` could climb out through another link.
  var staysInside: Bool {
    let parts = target.split(separator: .slash).filter { $0 != [.dot] }
    let climbs = parts.prefix { $0 == [.dot, .dot] }.count
    return !target.isEmpty && target.first != .slash && !target.contains(0) && climbs < depth
      && !parts.dropFirst(climbs).contains([.dot, .dot])
  }

  var hasUsableName: Bool {
    depth == 0 ? name.isEmpty : !name.isEmpty && !name.isDots && !name.contains(.slash) && !name.contains(0)
  }
}

/// The checksum of the records so far, and their count.
final class TreeDigest {
  private(set) var count: Int = 0
  private let checksum: Checksum

  init(key: [UInt8]) { checksum = Checksum(key: key) }

  func add(_ record: TreeRecord) {
    count += 1
    var hashed = record
    // Not every file system keeps this.
    if case .entry(var entry) = record {
      entry.isExecutable = false
      hashed = .entry(entry)
    }
    let (head, data) = TransferMessage.record(hashed).encoded
    checksum.update(head[...])
    checksum.update(data)
  }

  var value: [UInt8] { checksum.value }
}
