import COpenSSL

/// A memory BIO over the caller's own buffers. OpenSSL's stock one would cost a copy each way, and would keep its
/// largest size for as long as the link lives.
final class BorrowedBuffers {
  private var input: UnsafeRawBufferPointer = UnsafeRawBufferPointer(start: nil, count: 0)
  private var output: [UInt8] = []

  var hasInput: Bool { !input.isEmpty }

  /// The BIO does not retain this object, which must outlive it.
  func makeBIO() -> OpaquePointer? {
    guard let method = Self.method, let bio = BIO_new(method) else { return nil }
    BIO_set_data(bio, Unmanaged.passUnretained(self).toOpaque())
    BIO_set_init(bio, 1)
    return bio
  }

  /// During `body`, the BIO reads from `input` and appends to `output`.
  func lend<Failure>(
    input: UnsafeRawBufferPointer = UnsafeRawBufferPointer(start: nil, count: 0), output: inout [UInt8],
    during body: () throws(Failure) -> Void
  ) throws(Failure) {
    self.input = input
    swap(&self.output, &output)
    defer {
      self.input = UnsafeRawBufferPointer(start: nil, count: 0)
      swap(&self.output, &output)
    }
    try body()
  }

  private func take(into destination: UnsafeMutableRawPointer, atMost limit: Int) -> Int {
    guard let source = input.baseAddress else { return 0 }
    let count = min(limit, input.count)
    destination.copyMemory(from: source, byteCount: count)
    input = UnsafeRawBufferPointer(start: source + count, count: input.count - count)
    return count
  }

  private static func behind(_ bio: OpaquePointer?) -> BorrowedBuffers {
    Unmanaged<BorrowedBuffers>.fromOpaque(BIO_get_data(bio)).takeUnretainedValue()
  }

  nonisolated(unsafe) private static let method: OpaquePointer? = {
    guard let method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "borrowed buffers") else { return nil }
    BIO_meth_set_read(method) { bio, destination, limit in
      copenssl_clear_retry(bio)
      let count = destination.map { BorrowedBuffers.behind(bio).take(into: $0, atMost: Int(limit)) } ?? 0
      if count > 0 { return Int32(count) }
      copenssl_set_retry_read(bio)
      return -1
    }
    BIO_meth_set_write(method) { bio, source, count in
      copenssl_clear_retry(bio)
      BorrowedBuffers.behind(bio).output.append(contentsOf: UnsafeRawBufferPointer(start: source, count: Int(count)))
      return count
    }
    BIO_meth_set_ctrl(method) { _, command, _, _ in command == BIO_CTRL_FLUSH ? 1 : 0 }
    return method
  }()
}
