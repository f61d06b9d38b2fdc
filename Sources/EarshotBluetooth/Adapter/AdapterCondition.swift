import EarshotCore
import EarshotDBus
import EarshotLinux
import EarshotTransport

/// The adapter to use, or why there is none and what to do about it.
enum AdapterCondition: Equatable {
  case ready(Adapter)
  case down(TransportStatus)

  static let startingStatus: TransportStatus = .starting("Bluetooth is starting")
  static let starting: AdapterCondition = .down(startingStatus)
  static let noKernelSupport: String =
    "the kernel offers no Bluetooth here; outside a container, try `sudo modprobe bluetooth`"
  private static let advice: SystemAdvice = .current

  /// `wanted` is the user's choice. Failing that, the adapter in use is kept, so that a new one cuts no links.
  init(_ state: BlueZ.State, wanted: String?, inUse: BluetoothAddress?, kernel: () -> KernelFacts) {
    switch state {
    case .starting:
      self = .starting
    case .noBus(let error) where error.name == BusError.noReply:
      self = .unavailable("the system bus does not answer; check it with \(Self.advice.status(of: .bus))")
    case .noBus:
      self = .unavailable("there is no system bus; start it with \(Self.advice.start(.bus))")
    case .notRunning:
      let remedy = "bluetoothd is not running; \(Self.advice.installAndStart(.bluetooth))"
      self = .unavailable(kernel().hasBluetooth ? remedy : Self.noKernelSupport)
    case .failing(let error):
      self = .unavailable(Self.reason(for: error))
    case .running(let tree):
      self.init(among: tree.adapters, wanted: wanted, inUse: inUse, kernel: kernel)
    }
  }

  init(among adapters: [Adapter], wanted: String?, inUse: BluetoothAddress?, kernel: () -> KernelFacts) {
    let candidates = adapters.filter { adapter in
      wanted.map { $0 == adapter.name || BluetoothAddress($0) == adapter.address } ?? true
    }
    let powered = candidates.filter(\.isPowered)
    if let adapter = powered.first(where: { $0.address == inUse }) ?? powered.first {
      self = .ready(adapter)
    } else if let wanted, candidates.isEmpty, !adapters.isEmpty {
      let present = adapters.map { "\($0.name) (\($0.address))" }.joined(separator: ", ")
      self = .unavailable("there is no Bluetooth adapter \"\(wanted.printable)\"; plug it in, or choose \(present)")
    } else {
      self = .down(Self.status(ofUnpowered: candidates.first, kernel()))
    }
  }

  var adapter: Adapter? { if case .ready(let adapter) = self { adapter } else { nil } }

  /// For a call that bluetoothd should have granted.
  static func reason(for error: BusError) -> String {
    switch error.name {
    case BusError.accessDenied:
      "this user may not use Bluetooth; run `sudo usermod -aG bluetooth $USER` and log in again"
    case BusError.noReply: "bluetoothd does not answer; restart it with \(advice.restart(.bluetooth))"
    default: "bluetoothd reports \"\(error)\"; restart it with \(advice.restart(.bluetooth))"
    }
  }

  private static func unavailable(_ reason: String) -> AdapterCondition {
    .down(TransportStatus(.unavailable, reason: reason))
  }

  /// Some laptops remove a blocked adapter altogether.
  private static func status(ofUnpowered adapter: Adapter?, _ kernel: KernelFacts) -> TransportStatus {
    let blocks = kernel.blocks.filter { adapter == nil || $0.name == adapter?.name || !$0.name.hasPrefix("hci") }
    let reason: String
    if blocks.contains(where: \.isHard) {
      reason = "Bluetooth is blocked by a switch; turn it on with the laptop's wireless switch or in its firmware"
    } else if !blocks.isEmpty {
      reason = "Bluetooth is blocked; leave flight mode, or run `rfkill unblock bluetooth`"
    } else if adapter != nil {
      reason = "Bluetooth is switched off; turn it on in the system's settings, or run `bluetoothctl power on`"
    } else {
      let missing = "there is no Bluetooth adapter; plug one in, or look for missing firmware in `sudo dmesg`"
      return TransportStatus(.unavailable, reason: kernel.hasBluetooth ? missing : noKernelSupport)
    }
    return TransportStatus(.off, reason: reason, interface: adapter?.name)
  }
}
