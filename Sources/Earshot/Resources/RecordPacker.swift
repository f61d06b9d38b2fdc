import EarshotCore
import EarshotSession

/// Writes a transfer's records in batches, so that a small file does not cost a frame of its own. While the link is slow,
/// a batch that shrinks is compressed. Each is compressed alone, and never with anything but its own resource.
struct RecordPacker {
  /// The most that a compressed batch may hold.
  static let batchBytes: Int = 4 * TreeRecord.blockBytes
  /// A longer batch compresses better. This leaves room for one more record.
  private static let slowBatchBytes: Int = 160 << 10
  private static let sampleBytes: Int = 2 << 10

  private let stream: ByteStream
  private let zstandard: Zstandard?
  private var batch: [UInt8] = []
  private var isSlow: Bool

  init(writingTo stream: ByteStream, mayCompress: Bool) {
    (self.stream, zstandard) = (stream, mayCompress ? Zstandard.shared : nil)
    isSlow = mayCompress && stream.isOnSlowLink
  }

  /// The messages in a compressed batch. Only records may be there, so one batch cannot hold another.
  static func unpack(_ frame: ArraySlice<UInt8>) throws -> [TreeRecord] {
    guard let bytes = Zstandard.shared?.expand(frame, into: batchBytes) else {
      throw EarshotError.violation("a compressed batch is damaged, or over its limit")
    }
    var (reader, records): (ByteReader, [TreeRecord]) = (ByteReader(bytes), [])
    while !reader.isAtEnd {
      guard case .record(let record) = try TransferMessage.read(from: &reader)
      else { throw EarshotError.violation("a compressed batch holds something other than records") }
      records.append(record)
    }
    return records
  }

  mutating func add(_ record: TreeRecord) async throws {
    let (head, data) = TransferMessage.record(record).encoded
    batch += head
    if batch.count + data.count < (isSlow ? Self.slowBatchBytes : TreeRecord.blockBytes) {
      batch += data
    } else {
      try await flush(followedBy: data)
    }
  }

  mutating func flush(followedBy data: ArraySlice<UInt8> = []) async throws {
    defer { batch = [] }
    if let frame = compressed(with: data) {
      try await TransferMessage.compressed(frame[...]).write(to: stream)
    } else {
      try await stream.write(pieces: [batch[...], data])
    }
  }

  private mutating func compressed(with data: ArraySlice<UInt8>) -> [UInt8]? {
    isSlow = zstandard != nil && stream.isOnSlowLink
    guard let zstandard, isSlow else { return nil }
    func shrunk(_ bytes: [UInt8]) -> [UInt8]? { zstandard.compress(bytes, into: bytes.count * 9 / 10) }
    let whole = batch + data
    // A sample spares the work on photos and films.
    guard shrunk(Array(whole.dropFirst(whole.count / 2).prefix(Self.sampleBytes))) != nil else { return nil }
    return shrunk(whole)
  }
}
