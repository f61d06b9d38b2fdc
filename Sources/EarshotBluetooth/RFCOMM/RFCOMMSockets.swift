import CBluetooth
import EarshotLinux
import Glibc

/// The few things that RFCOMM needs of raw sockets. Links themselves come from BlueZ.
enum RFCOMMSockets {
  /// One very large write can stall the socket for half a minute.
  static let largestWrite: Int = 4096
  /// The standard profiles expect the lower channels to be free for them.
  private static let channels: ClosedRange<UInt8> = 18...30
  private static let serviceDiscoveryPSM: UInt8 = 1

  /// BlueZ says nothing when it cannot listen on a channel, so we try them first. Nil if all are taken.
  static func freeChannel(on adapter: BluetoothAddress) throws(SystemError) -> UInt8? {
    let probe = try Sockets.open(family: AF_BLUETOOTH, type: SOCK_STREAM, protocol: BTPROTO_RFCOMM)
    defer { close(probe) }
    // At random, so that two programs that start together seldom pick the same.
    return channels.shuffled().first { channel in
      let address = sockaddr_rc(rc_family: sa_family_t(AF_BLUETOOTH), rc_bdaddr: adapter.raw, rc_channel: channel)
      return (try? Sockets.bind(probe, to: address)) != nil
    }
  }

  /// Connects to a device's service directory, which needs no pairing, and makes BlueZ create the device's object.
  /// The caller closes the result.
  static func page(_ device: BluetoothAddress, from adapter: BluetoothAddress) async throws(SystemError) -> Int32 {
    let descriptor = try Sockets.open(family: AF_BLUETOOTH, type: SOCK_SEQPACKET, protocol: BTPROTO_L2CAP)
    do {
      try Sockets.bind(descriptor, to: adapter.l2cap(psm: 0, type: BDADDR_BREDR))
      try await Sockets.connect(descriptor, to: device.l2cap(psm: serviceDiscoveryPSM, type: BDADDR_BREDR))
      return descriptor
    } catch {
      // Closed before the answer has come, it would leave its channel number in use on the other side, which then
      // refuses whoever gets that number next.
      if error.number == ECANCELED {
        Reactor.shared.schedule(after: .seconds(1)) { close(descriptor) }
      } else {
        close(descriptor)
      }
      throw error
    }
  }

  static func handle(of descriptor: Int32) -> UInt16? {
    Sockets.option(descriptor, level: SOL_RFCOMM, name: RFCOMM_CONNINFO, blank: rfcomm_conninfo())?.hci_handle
  }
}
