import ChatControl
import EarshotLinux
import Glibc

/// Text from a descriptor, as editors and other systems write it: a byte-order mark and CRLF are not part of it.
struct TextInput {
  private static let byteOrderMark: [UInt8] = [0xEF, 0xBB, 0xBF]
  private static let limit: Int = Control.messageBytes + byteOrderMark.count + 2

  let descriptor: Int32
  private(set) var hasEnded: Bool = false
  private let replacesInvalid: Bool
  private var buffer: LineBuffer = LineBuffer(limit: limit)
  private var linesRead: Int = 0

  init(descriptor: Int32 = 0, replacesInvalid: Bool = false) {
    (self.descriptor, self.replacesInvalid) = (descriptor, replacesInvalid)
  }

  /// Waits for more input, or for its end.
  mutating func fill() throws(Failure) {
    _ = waitUntilReadable([descriptor])
    let count = buffer.fill(from: descriptor)
    if count < 0 && errno != EINTR && errno != EAGAIN {
      throw Failure(.failed, "cannot read standard input: \(SystemError("read").reason); pipe text or a file into it")
    }
    hasEnded = count == 0
  }

  /// The next line that has been read already.
  mutating func nextLine() throws(Failure) -> String? {
    let number = linesRead + 1
    do {
      guard let bytes = try nextRawLine() else { return nil }
      linesRead = number
      return try text(of: bytes[...], isFirst: number == 1)
    } catch {
      throw Failure(.usage, "line \(number): \(error)")
    }
  }

  /// Everything up to the end, without the last line ending.
  mutating func whole() throws(Failure) -> String {
    var bytes: [UInt8] = []
    while !hasEnded {
      try fill()
      bytes += buffer.takeRest()
      guard bytes.count <= 2 * Self.limit else { throw .messageTooLong }
    }
    bytes = bytes.indices.filter { !bytes[$0...].starts(with: [0x0D, 0x0A]) }.map { bytes[$0] }
    return try text(of: bytes.last == 0x0A ? bytes.dropLast() : bytes[...], isFirst: true)
  }

  private mutating func nextRawLine() throws(Failure) -> [UInt8]? {
    do {
      if let line = try buffer.next() { return line }
    } catch {
      buffer = LineBuffer(limit: Self.limit)
      hasEnded = true
      throw .messageTooLong
    }
    guard hasEnded, case let rest = buffer.takeRest(), !rest.isEmpty else { return nil }
    return rest
  }

  private func text(of bytes: ArraySlice<UInt8>, isFirst: Bool) throws(Failure) -> String {
    var bytes = bytes.last == 0x0D ? bytes.dropLast() : bytes
    if isFirst && bytes.starts(with: Self.byteOrderMark) { bytes = bytes.dropFirst(Self.byteOrderMark.count) }
    guard let text = replacesInvalid ? String(decoding: bytes, as: UTF8.self) : String(validating: bytes, as: UTF8.self)
    else {
      throw Failure(.usage, "the text is not valid UTF-8; convert it with iconv, or use `send --replace-invalid`")
    }
    guard text.utf8.count <= Control.messageBytes else { throw .messageTooLong }
    return text
  }
}
