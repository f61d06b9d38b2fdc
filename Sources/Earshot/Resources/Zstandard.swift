import Glibc

/// libzstd, if the machine has it. It is loaded when a transfer first needs it, so that no app needs it to build or run.
struct Zstandard: Sendable {
  private typealias Compress = @convention(c) (UnsafeMutableRawPointer?, Int, UnsafeRawPointer?, Int, Int32) -> Int
  private typealias Expand = @convention(c) (UnsafeMutableRawPointer?, Int, UnsafeRawPointer?, Int) -> Int

  static let shared: Zstandard? = Zstandard()
  /// Higher ones gain little on a piece this small.
  private static let level: Int32 = 9

  private let compressor: Compress
  private let expander: Expand

  private init?() {
    guard let library = dlopen("libzstd.so.1", RTLD_LAZY), let compress = dlsym(library, "ZSTD_compress"),
      let expand = dlsym(library, "ZSTD_decompress")
    else { return nil }
    (compressor, expander) = (unsafeBitCast(compress, to: Compress.self), unsafeBitCast(expand, to: Expand.self))
  }

  /// One frame; nil if that takes more than `limit` bytes.
  func compress(_ bytes: [UInt8], into limit: Int) -> [UInt8]? {
    Self.output(atMost: limit) { compressor($0, limit, bytes, bytes.count, Self.level) }
  }

  /// Nil if it is damaged, or holds more than `limit` bytes.
  func expand(_ frame: ArraySlice<UInt8>, into limit: Int) -> [UInt8]? {
    Self.output(atMost: limit) { output in frame.withUnsafeBytes { expander(output, limit, $0.baseAddress, $0.count) } }
  }

  /// The library's errors are counts that no buffer could hold.
  private static func output(atMost limit: Int, _ fill: (UnsafeMutableRawPointer?) -> Int) -> [UInt8]? {
    var bytes = [UInt8](repeating: 0, count: limit)
    let count = bytes.withUnsafeMutableBytes { fill($0.baseAddress) }
    return (0...limit).contains(count) ? Array(bytes[..<count]) : nil
  }
}
