import CBluetooth
import EarshotDBus
import EarshotLinux
import EarshotTransport
import Glibc

/// One look at all that Bluetooth needs, which changes nothing. A check that an earlier fault prevents is left out.
package struct BluetoothCheckup: Sendable {
  package let bus: Finding
  package let findings: [Finding]
  package let allowsRFCOMM: Bool
  package let allowsLowEnergy: Bool

  /// `wanted` is the user's choice of adapter. Whoever has not answered after `timeout` counts as mute.
  @BusActor
  package static func run(adapter wanted: String?, timeout: Duration) async -> BluetoothCheckup {
    let blueZ = BlueZ(busAddress: Bus.systemAddress)
    let changed = Signal()
    blueZ.start { _ in changed.notify() }
    defer { blueZ.stop() }
    let answer = try? await changed.wait(atMost: timeout, on: BusActor.reactor) { () -> BlueZ.State? in
      if case .starting = blueZ.state { nil } else { blueZ.state }
    }
    let silence = BusError(BusError.noReply, "")
    let state = answer ?? (blueZ.owner == nil ? .noBus(silence) : .failing(silence))
    return BluetoothCheckup(state, wanted: wanted, kernel: .read(), hasRFCOMM: canOpenRFCOMM())
  }

  init(_ state: BlueZ.State, wanted: String?, kernel: KernelFacts, hasRFCOMM: Bool) {
    // Given a faultless kernel, the condition names what else is wrong.
    let unhindered = AdapterCondition(state, wanted: wanted, inUse: nil) { KernelFacts() }
    var findings = [Self.finding(on: kernel, hasRFCOMM: hasRFCOMM)]
    var adapters: [Adapter] = []
    var bus = Finding("dbus", "the system bus answers")
    switch state {
    case .starting, .noBus:
      bus = Finding("dbus", reason: unhindered.reason)
    case .failing(let error) where error.name == BusError.accessDenied:
      findings += [Finding("bluetoothd", "running"), Finding("access", reason: unhindered.reason)]
    case .notRunning, .failing:
      findings.append(Finding("bluetoothd", reason: unhindered.reason))
    case .running(let tree):
      adapters = tree.adapters
      findings += [Finding("bluetoothd", "running"), Finding("access", "this user may use Bluetooth")]
    }

    let unblocked = AdapterCondition(among: adapters, wanted: wanted, inUse: nil) { KernelFacts() }
    let actual = AdapterCondition(among: adapters, wanted: wanted, inUse: nil) { KernelFacts(blocks: kernel.blocks) }
    let isBlocked = actual != unblocked
    findings.append(isBlocked ? Finding("rfkill", reason: actual.reason) : Finding("rfkill", "not blocked"))
    if case .running = state { findings += Self.findings(on: unblocked, among: adapters, isBlocked: isBlocked) }

    self.bus = bus
    self.findings = findings
    allowsRFCOMM = kernel.hasBluetooth && hasRFCOMM && actual.adapter != nil
    allowsLowEnergy = kernel.hasBluetooth && actual.adapter?.hasLowEnergy == true
  }

  private static func finding(on kernel: KernelFacts, hasRFCOMM: Bool) -> Finding {
    guard kernel.hasBluetooth else { return Finding("kernel", reason: AdapterCondition.noKernelSupport) }
    guard hasRFCOMM else { return Finding("kernel", "the kernel offers no RFCOMM", fix: "try `sudo modprobe rfcomm`") }
    return Finding("kernel", "offers Bluetooth and RFCOMM")
  }

  /// A block explains an adapter that is off, and on some laptops one that is missing.
  private static func findings(on condition: AdapterCondition, among adapters: [Adapter], isBlocked: Bool) -> [Finding]
  {
    guard let adapter = adapters.first(where: { $0.name == condition.adapterName }) else {
      return isBlocked ? [] : [Finding("adapter", reason: condition.reason)]
    }
    let others = adapters.filter { $0 != adapter }.map(\.name).joined(separator: ", ")
    let choice = others.isEmpty ? "" : "; `earshot config adapter` can choose \(others)"
    var findings = [Finding("adapter", "\(adapter.name), \(adapter.address)\(choice)")]
    if !isBlocked {
      findings.append(adapter.isPowered ? Finding("power", "switched on") : Finding("power", reason: condition.reason))
    }
    guard !adapter.hasLowEnergy else { return findings + [Finding("le", "\(adapter.name) can advertise")] }
    let fix =
      "set `ControllerMode = dual` in /etc/bluetooth/main.conf and run \(SystemAdvice.current.restart(.bluetooth)), "
      + "or use an adapter with Bluetooth 4.0 or later"
    return findings + [Finding("le", "\(adapter.name) offers no LE, so a link may raise a pairing prompt", fix: fix)]
  }

  private static func canOpenRFCOMM() -> Bool {
    (try? Sockets.open(family: AF_BLUETOOTH, type: SOCK_STREAM, protocol: BTPROTO_RFCOMM)).map(close) != nil
  }
}

extension AdapterCondition {
  fileprivate var reason: String { if case .down(let status) = self { status.reason ?? "" } else { "" } }

  /// Of the adapter to use, or to switch on.
  fileprivate var adapterName: String? { if case .down(let status) = self { status.interface } else { adapter?.name } }
}
