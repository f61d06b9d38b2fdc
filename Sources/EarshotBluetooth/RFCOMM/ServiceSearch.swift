import EarshotLinux
import EarshotTransport

/// Asks a device's service directory (SDP) whether it has a service. That needs no pairing.
enum ServiceSearch {
  private static let timeout: Duration = .seconds(3)

  /// Nil if the device does not answer.
  static func finds(_ uuid: ServiceUUID, at device: BluetoothAddress, from adapter: BluetoothAddress) async -> Bool? {
    guard let descriptor = try? await RFCOMMSockets.page(device, from: adapter) else { return nil }
    let socket = SocketLink(owning: descriptor, details: LinkDetails(address: device.description))
    defer { socket.close() }
    let ready = Signal()
    socket.start { ready.notify() }
    guard (try? request(for: uuid).withUnsafeBytes { try socket.write($0) }) != nil else { return nil }
    return try? await ready.wait(atMost: timeout, on: Reactor.shared) { () throws -> Bool? in
      var response = [UInt8](repeating: 0, count: 7)
      let count = try response.withUnsafeMutableBytes { try socket.read(into: $0) }
      return count == 0 ? nil : isMatch(Array(response.prefix(count)))
    }
  }

  /// A ServiceSearchRequest for at most one record: see the Bluetooth Core specification, volume 3, part B.
  static func request(for uuid: ServiceUUID) -> [UInt8] {
    [0x02, 0, 1, 0, 22, 0x35, 17, 0x1C] + uuid.bytes + [0, 1, 0]
  }

  /// A ServiceSearchResponse has five bytes of header, and then the number of records that match.
  static func isMatch(_ response: [UInt8]) -> Bool {
    response.count >= 7 && response[0] == 0x03 && response[5...6] != [0, 0]
  }
}
