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
  private static let attributeChannel: UInt16 = 4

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

  /// The caller closes the channel.
  static func connect(to address: LEAddress, from adapter: BluetoothAddress) async throws(SystemError)
    -> LEDialler.Opened
  {
    let outcome = Promise<Result<LEDialler.Opened, SystemError>>()
    let attempt = Task {
      do throws(SystemError) {
        let opened = try await openChannel(to: address, from: adapter)
        if !outcome.fulfil(.success(opened)) { close(opened.channel) }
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

  /// Makes a connection that has only the ATT channel. Nil if there is one already, and that channel is taken.
  static func connectAttributes(to address: LEAddress, from adapter: BluetoothAddress) async throws(SystemError)
    -> EmptyGATTServer?
  {
    guard let descriptor = try claimAttributes(of: address.device, isRandom: address.isRandom, from: adapter) else {
      return nil
    }
    do {
      try await Sockets.finishConnecting(descriptor)
      return EmptyGATTServer(owning: descriptor)
    } catch {
      close(descriptor)
      throw error
    }
  }

  private static func openChannel(to address: LEAddress, from adapter: BluetoothAddress) async throws(SystemError)
    -> LEDialler.Opened
  {
    // Both sockets wait for the same connection, and the server outlasts the other: none is ever made without it.
    let server = try claimAttributes(of: address.device, isRandom: address.isRandom, from: adapter).map {
      EmptyGATTServer(owning: $0)
    }
    defer { withExtendedLifetime(server) {} }
    let descriptor = try open(on: adapter, psm: 0)
    do {
      try await Sockets.connect(descriptor, to: address.device.l2cap(psm: address.psm, type: type(address.isRandom)))
      return (descriptor, server)
    } catch {
      close(descriptor)
      throw error
    }
  }

  /// The kernel gives bluetoothd a new connection's ATT channel only if no socket has asked for it before.
  /// The socket waits for as long as it is open. Nil if the channel is taken.
  static func claimAttributes(of device: BluetoothAddress, isRandom: Bool, from adapter: BluetoothAddress)
    throws(SystemError)
    -> Int32?
  {
    let descriptor = try Sockets.open(family: AF_BLUETOOTH, type: SOCK_SEQPACKET, protocol: BTPROTO_L2CAP)
    do {
      try Sockets.bind(descriptor, to: adapter.l2cap(fixedChannel: attributeChannel, type: BDADDR_LE_PUBLIC))
      try Sockets.setOption(descriptor, level: SOL_SOCKET, name: SO_SNDTIMEO, to: timeval(tv_sec: 86_400, tv_usec: 0))
      let remote = device.l2cap(fixedChannel: attributeChannel, type: type(isRandom))
      try Sockets.beginConnecting(descriptor, to: remote)
      return descriptor
    } catch {
      close(descriptor)
      guard error.number == EBUSY else { throw error }
      return nil
    }
  }

  private static func type(_ isRandom: Bool) -> Int32 { isRandom ? BDADDR_LE_RANDOM : BDADDR_LE_PUBLIC }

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
