import CBluetooth
import EarshotLinux
import Glibc

/// Questions about an adapter's live connections, which any user may ask on a raw HCI socket.
enum Controller {
  private static let timeoutMilliseconds: Int32 = 1000
  private static let readRSSI: UInt16 = UInt16(OGF_STATUS_PARAM << 10 | OCF_READ_RSSI)

  /// Whether the two radios have a classic connection, at the device's request.
  static func wasPaged(by device: BluetoothAddress, on adapter: Adapter) -> Bool {
    connection(to: device, type: ACL_LINK, on: adapter)?.out == 0
  }

  static func hasClassicConnection(to device: BluetoothAddress, on adapter: Adapter) -> Bool {
    connection(to: device, type: ACL_LINK, on: adapter) != nil
  }

  /// One that is being made counts. Unlike BlueZ's `Connected`, this is never late.
  static func hasLowEnergyConnection(to device: BluetoothAddress, on adapter: Adapter) -> Bool {
    connection(to: device, type: earshot_le_link, on: adapter) != nil
  }

  /// On classic Bluetooth, 0 is the range that the receiver likes best, and the rest are decibels outside it.
  static func signalStrength(of handle: UInt16, on adapter: Adapter) async -> Int? {
    try? await runBlocking { withSocket(to: adapter) { readSignalStrength(of: handle, through: $0) } }
  }

  private static func readSignalStrength(of handle: UInt16, through socket: Int32) -> Int? {
    let answers = hci_filter(
      type_mask: 1 << UInt32(HCI_EVENT_PKT), event_mask: (1 << UInt32(EVT_CMD_COMPLETE), 0),
      opcode: readRSSI.littleEndian)
    let handleBytes = withUnsafeBytes(of: handle.littleEndian) { Array($0) }
    let command =
      [UInt8(HCI_COMMAND_PKT)] + withUnsafeBytes(of: readRSSI.littleEndian) { Array($0) } + [2] + handleBytes
    guard (try? Sockets.setOption(socket, level: SOL_HCI, name: HCI_FILTER, to: answers)) != nil,
      write(socket, command, command.count) == command.count
    else { return nil }
    // Six bytes of headers, then the status, the handle and the strength. Others' answers arrive here too.
    var event = [UInt8](repeating: 0, count: 10)
    var request = pollfd(fd: socket, events: Int16(POLLIN), revents: 0)
    while poll(&request, 1, timeoutMilliseconds) == 1, read(socket, &event, 10) == 10, event[6] == 0 {
      if event[7...8].elementsEqual(handleBytes) { return Int(Int8(bitPattern: event[9])) }
    }
    return nil
  }

  private static func connection(to device: BluetoothAddress, type: Int32, on adapter: Adapter) -> hci_conn_info? {
    withSocket(to: adapter) { socket in
      var info = hci_conn_info()
      return earshot_connection_info(socket, device.raw, UInt8(type), &info) == 0 ? info : nil
    }
  }

  private static func withSocket<Value>(to adapter: Adapter, _ ask: (Int32) -> Value?) -> Value? {
    guard let index = adapter.index.flatMap(UInt16.init(exactly:)),
      let socket = try? Sockets.open(family: AF_BLUETOOTH, type: SOCK_RAW, protocol: BTPROTO_HCI)
    else { return nil }
    defer { close(socket) }
    let address = sockaddr_hci(hci_family: sa_family_t(AF_BLUETOOTH), hci_dev: index, hci_channel: 0)
    return (try? Sockets.bind(socket, to: address)).flatMap { ask(socket) }
  }
}
