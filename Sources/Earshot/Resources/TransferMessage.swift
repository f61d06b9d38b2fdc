import EarshotCore
import EarshotSession
import EarshotTLS

/// What the two ends of a resource's stream say: see docs/protocol.md.
enum TransferMessage: Equatable {
  /// The receiver accepts, and has this many records already.
  case resume(count: Int, key: [UInt8], digest: [UInt8], takesCompressed: Bool)
  /// The sender leaves out this many records: all that the receiver has, or none.
  case start(count: Int)
  case record(TreeRecord)
  case end(digest: [UInt8])
  case progress(bytes: Int)
  case saved
  /// A batch of records, as a Zstandard frame.
  case compressed(ArraySlice<UInt8>)

  private static let lengthBytes: Int = 4
  private static let largest: Int = TreeRecord.blockBytes + 16

  init(decoding body: ArraySlice<UInt8>) throws(EarshotError) {
    var reader = ByteReader(body)
    switch try reader.byte() {
    case 1:
      self = .resume(
        count: try reader.int(), key: Array(try reader.raw(Checksum.keyBytes)),
        digest: Array(try reader.raw(Checksum.byteCount)),
        takesCompressed: reader.isAtEnd ? false : try reader.byte() & 1 == 1)
    case 2: self = .start(count: try reader.int())
    case 3:
      let depth = try reader.int(atMost: TreeEntry.deepest)
      guard let kind = TreeEntry.Kind(rawValue: try reader.byte()) else { throw .violation("an unknown kind of file") }
      let entry = TreeEntry(
        depth: depth, kind: kind, name: try reader.blob(atMost: TreeEntry.nameBytes),
        target: try reader.blob(atMost: TreeEntry.targetBytes), isExecutable: try reader.bool(),
        modified: try FileTime(from: &reader))
      self = .record(.entry(entry))
    case 4 where body.count > Self.largest: throw .violation("a block is over its limit")
    case 4: self = .record(.block(offset: try reader.int(), reader.rest))
    case 5: self = .record(.endOfFile(size: try reader.int(), modified: try FileTime(from: &reader)))
    case 6: self = .end(digest: Array(try reader.raw(Checksum.byteCount)))
    case 7: self = .progress(bytes: try reader.int())
    case 8: self = .saved
    case 9: self = .compressed(reader.rest)
    case let type: throw .violation("a transfer message of unknown type \(type)")
    }
  }

  /// In two parts, so that a block need not be copied.
  var encoded: (head: [UInt8], data: ArraySlice<UInt8>) {
    var writer = ByteWriter([UInt8](repeating: 0, count: Self.lengthBytes))
    var data: ArraySlice<UInt8> = []
    func begin(_ type: UInt8, _ number: Int? = nil) {
      writer.byte(type)
      if let number { writer.int(number) }
    }
    switch self {
    case .resume(let count, let key, let digest, let takesCompressed):
      begin(1, count)
      writer.raw(key)
      writer.raw(digest)
      writer.bool(takesCompressed)
    case .start(let count): begin(2, count)
    case .record(.entry(let entry)):
      begin(3, entry.depth)
      writer.byte(entry.kind.rawValue)
      writer.blob(entry.name)
      writer.blob(entry.target)
      writer.bool(entry.isExecutable)
      entry.modified?.write(to: &writer)
    case .record(.block(let offset, let bytes)):
      begin(4, offset)
      data = bytes
    case .record(.endOfFile(let size, let modified)):
      begin(5, size)
      modified?.write(to: &writer)
    case .end(let digest):
      begin(6)
      writer.raw(digest)
    case .progress(let bytes): begin(7, bytes)
    case .saved: begin(8)
    case .compressed(let frame):
      begin(9)
      data = frame
    }
    let length = UInt32(writer.bytes.count - Self.lengthBytes + data.count)
    withUnsafeBytes(of: length.bigEndian) { writer.bytes.replaceSubrange(..<Self.lengthBytes, with: $0) }
    return (writer.bytes, data)
  }

  static func read(from stream: ByteStream) async throws -> TransferMessage {
    let length = Self.length(in: try await read(lengthBytes, from: stream))
    guard length <= RecordPacker.batchBytes else {
      throw EarshotError.violation("a transfer message is over its limit")
    }
    return try TransferMessage(decoding: await read(length, from: stream))
  }

  static func read(from reader: inout ByteReader) throws(EarshotError) -> TransferMessage {
    let length = Self.length(in: try reader.raw(lengthBytes))
    return try TransferMessage(decoding: reader.raw(length))
  }

  func write(to stream: ByteStream) async throws {
    let (head, data) = encoded
    try await stream.write(head + data)
  }

  private static func length(in prefix: ArraySlice<UInt8>) -> Int { prefix.reduce(0) { $0 << 8 | Int($1) } }

  private static func read(_ count: Int, from stream: ByteStream) async throws -> ArraySlice<UInt8> {
    var bytes: [UInt8] = []
    while bytes.count < count {
      let missing = count - bytes.count
      guard let piece = try await stream.readPiece(upTo: missing, awaiting: missing) else {
        throw EarshotError.violation("a transfer ended early")
      }
      if piece.count == count { return piece }
      bytes.reserveCapacity(count)
      bytes += piece
    }
    return bytes[...]
  }
}
