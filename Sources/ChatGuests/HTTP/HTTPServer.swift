import CGuestLibraries
import ChatModel
import EarshotLinux
import Glibc

/// libmicrohttpd, with a thread for each connection, so that a handler may block. It serves until the process ends.
final class HTTPServer {
  /// One request, from its head to the end of its response.
  private final class Exchange {
    let handler: Result<HTTPHandler, any Error>
    /// What the head has announced, and has yet to come.
    var bytesDue: Int
    var file: FileBody?

    init(_ handler: Result<HTTPHandler, any Error>, bytesDue: Int) {
      (self.handler, self.bytesDue) = (handler, bytesDue)
    }
  }

  private static let idleSeconds: UInt32 = 30
  /// No page of ours may be framed, load anything from elsewhere, or run any script but its own file.
  private static let commonHeaders: [String: String] = [
    "Content-Security-Policy":
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
      + "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
  ]

  let port: UInt16
  private let route: (HTTPRequest) throws -> HTTPHandler

  /// Listens on the first of the ports that is free, on all IPv4 addresses.
  init(ports: [UInt16], certificate: WebCertificate?, route: @escaping (HTTPRequest) throws -> HTTPHandler) throws {
    guard cguest_load_http() else {
      throw Failure(.failed, "the guest page needs libmicrohttpd; on Debian, install libmicrohttpd12")
    }
    guard let listener = ports.lazy.compactMap({ try? Self.listen(on: $0) }).first(where: { _ in true }),
      let address = sockaddr_in(of: listener, from: getsockname)
    else {
      throw Failure(.failed, "another program has taken port \(ports.first ?? 0); run `earshot guest open` again")
    }
    (port, self.route) = (address.sin_port.bigEndian, route)
    // A browser opens up to six connections, and many guests may share an address behind a router.
    let server = cguest_server(
      connections: 320, connections_per_address: 100, idle_seconds: Self.idleSeconds, connection_bytes: 128 << 10,
      key: certificate.flatMap { strdup($0.key) }, certificate: certificate.flatMap { strdup($0.certificate) },
      context: Unmanaged.passRetained(self).toOpaque(),
      on_request: { server, connection, method, path, bytes, count, slot in
        guard let server, let connection, let method, let path, let slot else { return false }
        let this = Unmanaged<HTTPServer>.fromOpaque(server).takeUnretainedValue()
        guard let exchange = slot.pointee.map({ Unmanaged<Exchange>.fromOpaque($0).takeUnretainedValue() }) else {
          let request = HTTPRequest(
            method: String(cString: method), path: String(cString: path), connection: connection)
          return this.begin(request, slot: slot)
        }
        return this.advance(exchange, with: UnsafeRawBufferPointer(start: bytes, count: count), on: connection)
      },
      on_end: { connection, slot, isComplete in
        let exchange = slot.map { Unmanaged<Exchange>.fromOpaque($0).takeRetainedValue() }
        guard isComplete, let onDelivery = exchange?.file?.onDelivery else { return }
        if HTTPServer.awaitAcknowledgement(on: cguest_socket_of(connection)) { onDelivery() }
      })
    guard cguest_start(listener, server) else {
      throw Failure(.failed, "libmicrohttpd did not start; if it was built without TLS, leave --https out")
    }
  }

  private static func listen(on port: UInt16) throws -> Int32 {
    let socket = try Sockets.open(family: AF_INET, type: SOCK_STREAM)
    var address = sockaddr_in()
    (address.sin_family, address.sin_port) = (sa_family_t(AF_INET), port.bigEndian)
    do {
      try Sockets.setOption(socket, level: SOL_SOCKET, name: SO_REUSEADDR, to: Int32(1))
      try Sockets.bind(socket, to: address)
      try systemCall("listen") { Glibc.listen(socket, 128) }
    } catch {
      close(socket)
      throw error
    }
    return socket
  }

  /// The library's word that a response is complete means only that the kernel has it.
  private static func awaitAcknowledgement(on socket: Int32) -> Bool {
    var (least, stalls) = (Int32.max, 0)
    while case let count = cguest_unacknowledged_bytes(socket), count >= 0, stalls < 100 * idleSeconds {
      guard count > 0 else { return true }
      (least, stalls) = count < least ? (count, 0) : (least, stalls + 1)
      usleep(10_000)
    }
    return false
  }

  private func begin(_ request: HTTPRequest, slot: UnsafeMutablePointer<UnsafeMutableRawPointer?>) -> Bool {
    let exchange = Exchange(
      Result { try route(request) }, bytesDue: request.header("Content-Length").flatMap { Int($0) } ?? 0)
    slot.pointee = Unmanaged.passRetained(exchange).toOpaque()
    // An answer before the body closes the connection, and so spares reading what is refused.
    guard case .failure = exchange.handler else { return true }
    return advance(exchange, with: UnsafeRawBufferPointer(start: nil, count: 0), on: request.connection)
  }

  private func advance(_ exchange: Exchange, with bytes: UnsafeRawBufferPointer, on connection: OpaquePointer)
    -> Bool
  {
    guard bytes.isEmpty else {
      exchange.bytesDue -= bytes.count
      return exchange.bytesDue >= 0 && (try? exchange.handler.get().take(bytes)) != nil
    }
    var response: HTTPResponse
    do { response = try exchange.handler.get().respond() } catch {
      response = HTTPResponse(error as? GuestRefusal ?? GuestRefusal(503, "The host cannot do this just now."))
    }
    guard let made = make(response.body, for: exchange) else { return false }
    defer { cguest_release(made) }
    response.headers.merge(Self.commonHeaders) { own, _ in own }
    for (name, value) in response.headers {
      guard cguest_add_header(made, name, value) else { return false }
    }
    return cguest_queue(connection, UInt32(response.status), made)
  }

  private func make(_ body: HTTPResponse.Body, for exchange: Exchange) -> OpaquePointer? {
    switch body {
    case .bytes(let bytes): return cguest_response_of_bytes(bytes, bytes.count)
    case .file(let file):
      exchange.file = file
      return cguest_response_of_reader(
        UInt64(file.range.count), Unmanaged.passRetained(file).toOpaque(),
        { context, position, buffer, room in
          guard let body = context.map({ Unmanaged<FileBody>.fromOpaque($0).takeUnretainedValue() }) else {
            return cguest_read_failed
          }
          let offset = body.range.lowerBound + Int(position)
          let count = pread(body.file.descriptor, buffer, min(room, body.range.upperBound - offset), offset)
          guard count > 0 else { return cguest_read_failed }
          body.onProgress(offset + count)
          return count
        }, { $0.map { Unmanaged<FileBody>.fromOpaque($0).release() } })
    }
  }
}
