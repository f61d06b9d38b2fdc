import ChatControl
import EarshotLinux
import EarshotTransport
import Glibc

/// One command's end of a pipe, whose pieces docs/chat-protocol.md describes. The services only pass them on.
final class PipeEnd: Sendable {
  private enum Piece: UInt8 {
    case data = 0
    case end = 1
    /// All of the other side's data has been written out.
    case receipt = 2
  }

  private static let largestData: Int = 64 << 10
  /// The other side's end usually follows its receipt at once.
  private static let endPatience: Double = 2

  private let socket: Int32
  private let peer: PeerRef
  /// Whether our direction has ended. Holding it keeps a piece whole.
  private let hasEnded: Locked<Bool> = Locked(false)
  private let inputFault: Locked<SystemError?> = Locked(nil)

  init(socket: Int32, peer: PeerRef) {
    (self.socket, self.peer) = (socket, peer)
    _ = fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) & ~O_NONBLOCK)
  }

  func run(startingWith early: [UInt8]) throws {
    startThread { self.sendInput() }
    var (queue, awaited) = (ByteQueue(), Set([Piece.end, .receipt]))
    queue.append(early[...])
    // Whoever gets data knows what the wait is for.
    var isQuiet = isatty(2) == 1
    while !awaited.isEmpty {
      guard let message = try queue.popMessage(atMost: Self.largestData + 1) else {
        if awaited == [.end], isQuiet, waitUntilReadable([socket], seconds: Self.endPatience).isEmpty {
          Console.note("\(peer.label) has all that you sent. Waiting for their input to end, as with Ctrl-D there.")
          isQuiet = false
        }
        guard let bytes = try? Self.read(from: socket), !bytes.isEmpty else { throw cutShort }
        queue.append(bytes[...])
        continue
      }
      guard let piece = message.first.flatMap(Piece.init) else { continue }
      if piece == .data {
        try Console.write(message.dropFirst())
        isQuiet = false
      }
      guard awaited.remove(piece) == .end else { continue }
      if Console.isInteractive {
        if !hasEnded.withLock({ $0 }) { Console.note("\(peer.label) has finished. Ctrl-D ends your side too.") }
      } else if isatty(0) == 1 {
        // As in `pipe --listen | tar x`, where nobody means to type.
        send(.end)
      }
      // Whoever reads our output should see its end now, while our input may go on.
      let nowhere = open("/dev/null", O_WRONLY)
      dup2(nowhere, 1)
      close(nowhere)
      send(.receipt)
    }
  }

  private var cutShort: Failure {
    if let fault = inputFault.withLock({ $0 }) { return Failure(.failed, "cannot read the input: \(fault.reason)") }
    return Failure(
      .failed, "the pipe was cut short: \(peer.label)'s command has ended or is out of reach; start both sides again")
  }

  private func sendInput() {
    do {
      while case let bytes = try Self.read(from: 0), !bytes.isEmpty { guard send(.data, bytes) else { return } }
      send(.end)
    } catch {
      inputFault.withLock { $0 = error }
      shutdown(socket, Int32(SHUT_RDWR))
    }
  }

  @discardableResult
  private func send(_ piece: Piece, _ data: [UInt8] = []) -> Bool {
    var writer = ByteWriter()
    writer.int(data.count + 1)
    writer.byte(piece.rawValue)
    writer.raw(data)
    var rest = writer.bytes[...]
    return hasEnded.withLock { hasEnded in
      guard !hasEnded || piece == .receipt else { return false }
      hasEnded = hasEnded || piece == .end
      return (try? ControlSocket.write(&rest, to: socket)) != nil
    }
  }

  private static func read(from descriptor: Int32) throws(SystemError) -> [UInt8] {
    while true {
      if let bytes = try Files.readSome(from: descriptor, upTo: largestData) { return bytes }
      _ = waitUntilReadable([descriptor])
    }
  }
}
