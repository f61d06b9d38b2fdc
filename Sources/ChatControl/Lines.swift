import EarshotLinux
import FoundationEssentials
import Glibc

/// Cuts a stream of bytes into lines of bounded length.
package struct LineBuffer {
  package struct TooLong: Error {}

  private let limit: Int
  private var bytes: [UInt8] = []
  private var start: Int = 0
  /// No newline lies between `start` and here.
  private var searched: Int = 0

  package init(limit: Int) { self.limit = limit }

  /// Reads once, and returns what `read` did.
  package mutating func fill(from descriptor: Int32) -> Int {
    if start > 0 {
      bytes = Array(bytes[start...])
      (searched, start) = (searched - start, 0)
    }
    return withUnsafeTemporaryAllocation(byteCount: 64 << 10, alignment: 1) { chunk in
      let count = read(descriptor, chunk.baseAddress, chunk.count)
      if count > 0 { bytes += chunk[..<count] }
      return count
    }
  }

  /// The next whole line, without its newline.
  package mutating func next() throws(TooLong) -> [UInt8]? {
    let end: Int? = bytes.withUnsafeBytes { buffer in
      guard let base = buffer.baseAddress else { return nil }
      return memchr(base + searched, 0x0A, buffer.count - searched).map { UnsafeRawPointer($0) - base }
    }
    searched = end ?? bytes.count
    guard searched - start <= limit else { throw TooLong() }
    guard let end else { return nil }
    defer { (start, searched) = (end + 1, end + 1) }
    return Array(bytes[start..<end])
  }

  /// What follows the last newline, once the stream has ended.
  package mutating func takeRest() -> [UInt8] {
    defer { self = LineBuffer(limit: limit) }
    return Array(bytes[start...])
  }
}

/// One JSON document to a line.
package enum JSONLine {
  package static func encode(_ value: some Encodable) throws -> [UInt8] {
    try JSONEncoder().encode(value).withUnsafeBytes { Array($0) } + [0x0A]
  }

  package static func decode<Value: Decodable>(_ line: [UInt8]) throws -> Value {
    try JSONDecoder().decodeUntrusted(Value.self, from: line)
  }
}
