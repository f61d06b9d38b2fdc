/// Bytes that are added at the back and taken from the front. Large pieces pass through without being copied.
package struct ByteQueue {
  /// A shorter piece is copied, or a few bytes could keep a whole buffer alive.
  private static let leastShared: Int = 24 << 10
  private static let longestVarint: Int = 10

  /// None is empty. There are few, so removing the first is cheap.
  private var pieces: [ArraySlice<UInt8>] = []
  package private(set) var count: Int = 0

  package init() {}

  package var isEmpty: Bool { count == 0 }

  package mutating func append(_ bytes: ArraySlice<UInt8>) {
    guard !bytes.isEmpty else { return }
    count += bytes.count
    if bytes.count >= Self.leastShared {
      pieces.append(bytes)
    } else if let last = pieces.indices.last, pieces[last].count < Self.leastShared {
      pieces[last].append(contentsOf: bytes)
    } else {
      pieces.append(Self.copy(bytes))
    }
  }

  /// Adds a length and then the message.
  package mutating func appendMessage(_ message: [UInt8]) {
    var writer = ByteWriter()
    let isSmall = message.count < Self.leastShared
    writer.bytes.reserveCapacity(Self.longestVarint + (isSmall ? message.count : 0))
    writer.int(message.count)
    if isSmall { writer.raw(message) }
    append(writer.bytes[...])
    if !isSmall { append(message[...]) }
  }

  /// Some bytes from that position on, and none only past the end. Let go of them before the next change, which
  /// would otherwise copy them.
  package func piece(at position: Int, atMost limit: Int) -> ArraySlice<UInt8> {
    var skipped = position
    for piece in pieces {
      if skipped < piece.count { return piece.dropFirst(skipped).prefix(limit) }
      skipped -= piece.count
    }
    return []
  }

  package mutating func removeFirst(_ removed: Int) {
    count -= removed
    var (rest, whole) = (removed, 0)
    while rest > 0, pieces[whole].count <= rest {
      rest -= pieces[whole].count
      whole += 1
    }
    if whole > 0 { pieces.removeFirst(whole) }
    if rest > 0 { pieces[0].removeFirst(rest) }
  }

  /// Takes the first message if all of it lies within the first `available` bytes.
  package mutating func popMessage(atMost limit: Int, within available: Int = .max) throws(EarshotError) -> ArraySlice<
    UInt8
  >? {
    let visible = min(count, available)
    var reader = ByteReader(start(min(visible, Self.longestVarint)))
    let before = reader.rest.count
    let length = try reader.varintIfWhole()
    if let length, length > limit { throw .violation("\(length) bytes in one piece, where the limit is \(limit)") }
    let header = before - reader.rest.count
    guard let length, header + Int(length) <= visible else {
      // What is left of a large piece may wait for long, and would keep all of it alive.
      if let first = pieces.first, first.startIndex > 0, first.count < Self.leastShared { pieces[0] = Self.copy(first) }
      return nil
    }
    let message = start(header + Int(length))
    removeFirst(message.count)
    return message.dropFirst(header)
  }

  private static func copy(_ bytes: ArraySlice<UInt8>) -> ArraySlice<UInt8> {
    bytes.withUnsafeBufferPointer { Array($0) }[...]
  }

  private func start(_ length: Int) -> ArraySlice<UInt8> {
    guard let first = pieces.first, first.count < length else { return pieces.first?.prefix(length) ?? [] }
    var joined: [UInt8] = []
    joined.reserveCapacity(length)
    for piece in pieces where joined.count < length { joined.append(contentsOf: piece.prefix(length - joined.count)) }
    return joined[...]
  }
}
