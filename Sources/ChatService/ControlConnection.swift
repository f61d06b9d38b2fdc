import ChatControl
import EarshotLinux
import EarshotTransport
import Glibc

/// The command at the other end of a request that takes more than one reply.
@MainActor
protocol Caller: AnyObject, Sendable {
  /// Throws `CancellationError` once the command has gone, and `Failure` for what is not a request.
  func receive() async throws -> Request
  /// Waits for as long as the command does not read.
  func send(_ reply: Reply) async throws
  /// For a pipe: the next bytes as they are; nil at their end.
  func receiveRaw() async throws -> [UInt8]?
  func sendRaw(_ bytes: [UInt8]) async throws
  /// The command reads the end of the connection, and can still write.
  func endSending()
}

/// The service's end of the control socket.
@MainActor
final class ControlConnection: Caller {
  let hangUp: Promise<Void> = Promise()
  private let readiness: Signal = Signal()
  private let registration: Reactor.Registration
  private var socket: Int32?
  private var lines: LineBuffer = LineBuffer(limit: Control.lineBytes)

  init(owning socket: Int32) throws(SystemError) {
    self.socket = socket
    do {
      registration = try Reactor.shared.watch(socket, for: [.readable, .writable, .edgeTriggered]) {
        [hangUp, readiness] events in
        if !events.isDisjoint(with: [.hangUp, .error]) { hangUp.fulfil(()) }
        readiness.notify()
      }
    } catch {
      Glibc.close(socket)
      throw error
    }
  }

  func receive() async throws -> Request {
    let envelope: Envelope
    do {
      envelope = try JSONLine.decode(await readLine())
    } catch  where !(error is CancellationError) {
      throw Failure(.usage, "that is not a request; send one JSON object of up to \(Control.lineBytes) bytes a line")
    }
    if case .stop = envelope.request { return .stop }
    guard envelope.version == Control.version, let request = envelope.request else {
      throw Failure(
        .failed, "the running service is another release (\(Control.release)); run `earshot stop`, then try again")
    }
    return request
  }

  func send(_ reply: Reply) async throws { try await sendRaw(JSONLine.encode(reply)) }

  func receiveRaw() async throws -> [UInt8]? {
    let bytes = try await readiness.wait { () -> [UInt8]? in
      guard let socket else { return [] }
      // A command that ends with bytes unread resets the connection.
      do { return try Files.readSome(from: socket, upTo: 128 << 10) } catch { return [] }
    }
    return bytes.isEmpty ? nil : bytes
  }

  func endSending() { if let socket { shutdown(socket, Int32(SHUT_WR)) } }

  func sendRaw(_ bytes: [UInt8]) async throws {
    var rest = bytes[...]
    try await readiness.wait { () throws -> Void? in
      guard let socket else { throw CancellationError() }
      try ControlSocket.write(&rest, to: socket)
      return rest.isEmpty ? () : nil
    }
  }

  func close() {
    guard let socket = socket.take() else { return }
    Reactor.shared.unwatch(registration)
    Glibc.close(socket)
    readiness.notify()
  }

  func readLine() async throws -> [UInt8] {
    try await readiness.wait { () throws -> [UInt8]? in
      while let socket {
        if let line = try lines.next() { return line }
        let count = lines.fill(from: socket)
        if count < 0 && errno == EAGAIN { return nil }
        if count == 0 || (count < 0 && errno != EINTR) { break }
      }
      throw CancellationError()
    }
  }
}
