import EarshotLinux
import EarshotTransport

/// Holds the attribute (ATT) channel of an LE connection, and answers there as a device with no services.
///
/// Left to bluetoothd, that channel makes each side read the other's services. A desktop's sound server offers one that
/// needs encryption, and reading it starts pairing. With the channel ours, neither bluetoothd sees any.
final class EmptyGATTServer: Sendable {
  private let socket: SocketLink

  /// The socket may still be connecting. It closes when the server is released.
  init(owning descriptor: Int32, onEnd: @escaping @Sendable () -> Void = {}) {
    let socket = SocketLink(owning: descriptor, details: LinkDetails(address: ""))
    self.socket = socket
    socket.start {
      guard (try? Self.answerAll(on: socket)) == nil else { return }
      socket.close()
      onEnd()
    }
  }

  deinit { socket.close() }

  /// Nil for what takes no answer. The numbers are from the Bluetooth Core specification, volume 3, part F.
  static func answer(to packet: some Collection<UInt8>) -> [UInt8]? {
    let (exchangeMTU, indication, confirmation, commandFlag): (UInt8, UInt8, UInt8, UInt8) = (0x02, 0x1D, 0x1E, 0x40)
    let (invalidHandle, notSupported, notFound): (UInt8, UInt8, UInt8) = (0x01, 0x06, 0x0A)
    guard let opcode = packet.first else { return nil }
    func error(_ code: UInt8) -> [UInt8] {
      [0x01, opcode] + (packet.dropFirst().prefix(2) + [0, 0]).prefix(2) + [code]
    }
    return switch opcode {
    case exchangeMTU: [exchangeMTU + 1, 23, 0]
    case indication: [confirmation]
    case 0x04, 0x06, 0x08, 0x10: error(notFound)  // searches
    case 0x0A, 0x0C, 0x0E, 0x12, 0x16, 0x20: error(invalidHandle)  // reads and writes
    case _ where opcode % 2 == 0 && opcode & commandFlag == 0 && opcode != confirmation: error(notSupported)
    default: nil
    }
  }

  private static func answerAll(on socket: SocketLink) throws {
    // A read discards the rest of a packet, and only its opcode and first handle matter.
    var packet = [UInt8](repeating: 0, count: 3)
    while case let count = try packet.withUnsafeMutableBytes({ try socket.read(into: $0) }), count > 0 {
      _ = try? answer(to: packet.prefix(count))?.withUnsafeBytes { try socket.write($0) }
    }
  }
}
