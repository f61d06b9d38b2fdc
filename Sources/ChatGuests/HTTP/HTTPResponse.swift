import ChatControl
import EarshotLinux

/// What is sent back.
struct HTTPResponse {
  enum Body {
    case bytes([UInt8])
    case file(FileBody)
  }

  var status: Int = 200
  var headers: [String: String]
  let body: Body

  init(_ body: Body, type: String) { (self.body, headers) = (body, ["Content-Type": type]) }

  init(json value: some Encodable) throws { self.init(.bytes(try JSONLine.encode(value)), type: "application/json") }

  init(_ refusal: GuestRefusal) {
    self.init(.bytes(Array(refusal.message.utf8)), type: "text/plain; charset=utf-8")
    status = refusal.status
  }
}

/// Part of a file, which is read as the browser takes it.
final class FileBody {
  let file: OpenFile
  let range: Range<Int>
  /// Gets how far into the file it has been read.
  var onProgress: (Int) -> Void = { _ in }
  /// Called once the far end has acknowledged the last byte.
  var onDelivery: (() -> Void)?

  init(_ file: OpenFile, range: Range<Int>) { (self.file, self.range) = (file, range) }
}

/// What becomes of a request. If there is a body, `take` gets it in pieces; after that, `respond` is called.
/// An error from `take` closes the connection.
struct HTTPHandler {
  var take: (UnsafeRawBufferPointer) throws -> Void = { _ in }
  let respond: () throws -> HTTPResponse
}
