/// Bytes that are added at the back and taken from the front, at constant cost per byte.
package struct ByteQueue {
  /// An emptied queue gives back storage beyond this, so that one large message does not cost memory for good.
  private static let retainedCapacity: Int = 256 << 10

  private var storage: [UInt8] = []
  private var head: Int = 0

  package init() {}

  package var count: Int { storage.count - head }
  package var isEmpty: Bool { count == 0 }

  /// Let go of the slice before the next change, or that change copies the whole queue.
  package var bytes: ArraySlice<UInt8> { storage[head...] }

  package mutating func append(_ bytes: some Collection<UInt8>) {
    if head > 0, head >= count, storage.count + bytes.count > storage.capacity {
      storage.removeFirst(head)
      head = 0
    }
    storage.append(contentsOf: bytes)
  }

  package mutating func removeFirst(_ removed: Int) {
    head += removed
    guard isEmpty else { return }
    storage.removeAll(keepingCapacity: storage.capacity <= Self.retainedCapacity)
    head = 0
  }

  /// Adds a length and then the message.
  package mutating func appendMessage(_ message: [UInt8]) {
    var length = ByteWriter()
    length.int(message.count)
    append(length.bytes)
    append(message)
  }

  /// Takes the first message if all of it lies within the first `available` bytes.
  package mutating func popMessage(atMost limit: Int, within available: Int = .max) throws(EarshotError) -> [UInt8]? {
    guard let (message, size) = try firstMessage(atMost: limit, within: available) else { return nil }
    removeFirst(size)
    return message
  }

  private func firstMessage(atMost limit: Int, within available: Int) throws(EarshotError) -> ([UInt8], Int)? {
    let visible = bytes.prefix(available)
    var reader = ByteReader(visible)
    guard let length = try reader.varintIfWhole() else { return nil }
    guard length <= limit else { throw .violation("\(length) bytes in one piece, where the limit is \(limit)") }
    guard length <= reader.rest.count else { return nil }
    let message = Array(try reader.raw(Int(length)))
    return (message, visible.count - reader.rest.count)
  }
}
