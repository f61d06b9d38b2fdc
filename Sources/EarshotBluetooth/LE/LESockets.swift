import CBluetooth
import EarshotLinux
import EarshotTransport
import Glibc

/// L2CAP channels over LE. At the default security level they need no pairing.
enum LESockets {
  /// The default of 672 bytes would split our records.
  private static let receiveMTU: UInt16 = 4096
  /// What every peer must take.
  private static let leastMTU: UInt16 = 23

  /// A socket bound to the usual PSM, or to the next free one.
  static func bind(on adapter: BluetoothAddress, preferring usual: UInt8) throws(SystemError) -> (Int32, psm: UInt8) {
    for psm in Array(usual...LEAddress.psms.upperBound) + Array(LEAddress.psms.lowerBound..<usual) {
      do {
        return (try open(on: adapter, psm: psm), psm)
      } catch {
        guard error.number == EADDRINUSE else { throw error }
      }
    }
    throw SystemError("bind", number: EADDRINUSE)
  }

  /// The caller closes the result.
  static func connect(to address: LEAddress, from adapter: BluetoothAddress) async throws(SystemError) -> Int32 {
    let outcome = Promise<Result<Int32, SystemError>>()
    let attempt = Task {
      do throws(SystemError) {
        let descriptor = try await openChannel(to: address, from: adapter)
        if !outcome.fulfil(.success(descriptor)) { close(descriptor) }
      } catch {
        outcome.fulfil(.failure(error))
      }
    }
    if let result = try? await outcome.value() { return try result.get() }
    // A request that is dropped on its way leaves the peer with a channel, and it refuses our next under the same ID.
    Reactor.shared.schedule(after: .seconds(1)) { attempt.cancel() }
    let cancelled = SystemError("connect", number: ECANCELED)
    outcome.fulfil(.failure(cancelled))
    return try (outcome.current ?? .failure(cancelled)).get()
  }

  private static func openChannel(to address: LEAddress, from adapter: BluetoothAddress) async throws(SystemError)
    -> Int32
  {
    let descriptor = try open(on: adapter, psm: 0)
    do {
      let type = address.isRandom ? BDADDR_LE_RANDOM : BDADDR_LE_PUBLIC
      try await Sockets.connect(descriptor, to: address.device.l2cap(psm: address.psm, type: type))
      return descriptor
    } catch {
      close(descriptor)
      throw error
    }
  }

  /// The far end of an accepted channel. Its own PSM is not known, so the usual one stands in.
  static func caller(on descriptor: Int32, usualPSM: UInt8) -> LEAddress? {
    var address = sockaddr_l2()
    var size = socklen_t(MemoryLayout<sockaddr_l2>.size)
    let result = withUnsafeMutablePointer(to: &address) {
      getpeername(descriptor, UnsafeMutableRawPointer($0).assumingMemoryBound(to: sockaddr.self), &size)
    }
    guard result == 0, let device = BluetoothAddress(address.l2_bdaddr) else { return nil }
    return LEAddress(device: device, psm: usualPSM, isRandom: address.l2_bdaddr_type == BDADDR_LE_RANDOM)
  }

  /// A larger write fails instead of being cut short.
  static func largestWrite(on descriptor: Int32) -> Int {
    Int(Sockets.option(descriptor, level: SOL_BLUETOOTH, name: BT_SNDMTU, blank: leastMTU) ?? leastMTU)
  }

  static func handle(of descriptor: Int32) -> UInt16? {
    Sockets.option(descriptor, level: SOL_L2CAP, name: L2CAP_CONNINFO, blank: l2cap_conninfo())?.hci_handle
  }

  private static func open(on adapter: BluetoothAddress, psm: UInt8) throws(SystemError) -> Int32 {
    let descriptor = try Sockets.open(family: AF_BLUETOOTH, type: SOCK_SEQPACKET, protocol: BTPROTO_L2CAP)
    do {
      try Sockets.bind(descriptor, to: adapter.l2cap(psm: psm, type: BDADDR_LE_PUBLIC))
      try Sockets.setOption(descriptor, level: SOL_BLUETOOTH, name: BT_RCVMTU, to: receiveMTU)
      return descriptor
    } catch {
      close(descriptor)
      throw error
    }
  }
}
