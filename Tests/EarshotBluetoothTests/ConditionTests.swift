import EarshotCore
import EarshotDBus
import EarshotLinux
import EarshotTransport
import TestSupport
import Testing

@testable import EarshotBluetooth

struct ConditionTests {
  private func choose(
    _ adapters: [Adapter], wanted: String? = nil, inUse: BluetoothAddress? = nil, kernel: KernelFacts = KernelFacts()
  ) -> AdapterCondition {
    AdapterCondition(among: adapters, wanted: wanted, inUse: inUse) { kernel }
  }

  private func expect(_ condition: AdapterCondition, _ state: TransportStatus.State, saying words: String) {
    guard case .down(let status) = condition else { return #expect(condition.adapter == nil) }
    #expect(status.state == state)
    #expect(status.reason?.contains(words) == true, "\(status)")
  }

  @Test func theFirstPoweredAdapterIsChosenUnlessOneIsInUseOrNamed() throws {
    let adapters = try [adapter(0, isPowered: false), adapter(1), adapter(2)]
    #expect(choose(adapters).adapter == adapters[1])
    #expect(try choose(adapters, inUse: address(2)).adapter == adapters[2])
    #expect(choose(adapters, wanted: "hci2").adapter == adapters[2])
    #expect(choose(adapters, wanted: "00:00:5e:00:00:02").adapter == adapters[2])
    expect(choose(adapters, wanted: "hci0"), .off, saying: "bluetoothctl power on")
    expect(choose(adapters, wanted: "hci9"), .unavailable, saying: "hci1 (00:00:5E:00:00:01)")
  }

  @Test func aBlockIsToldFromASwitchedOffAdapter() throws {
    func blocked(_ name: String, isHard: Bool = false) -> KernelFacts {
      KernelFacts(blocks: [KernelFacts.Block(name: name, isHard: isHard)])
    }
    let off = try [adapter(0, isPowered: false)]
    expect(choose(off, kernel: blocked("hci0")), .off, saying: "rfkill unblock")
    expect(choose(off, kernel: blocked("hci0", isHard: true)), .off, saying: "wireless switch")
    expect(choose(off, kernel: blocked("hci1")), .off, saying: "power on")
    expect(choose([], kernel: blocked("tpacpi_bluetooth_sw")), .off, saying: "rfkill unblock")
    expect(choose([]), .unavailable, saying: "no Bluetooth adapter")
  }

  @Test func eachMissingPartHasItsOwnRemedy() {
    func condition(_ state: BlueZ.State, hasKernel: Bool = true) -> AdapterCondition {
      AdapterCondition(state, wanted: nil, inUse: nil) { KernelFacts(hasBluetooth: hasKernel) }
    }
    expect(condition(.notRunning), .unavailable, saying: SystemAdvice.current.start(.bluetooth))
    expect(condition(.notRunning, hasKernel: false), .unavailable, saying: "modprobe bluetooth")
    expect(condition(.noBus(BusError(BusError.noReply, ""))), .unavailable, saying: "bus does not answer")
    expect(condition(.failing(BusError(BusError.noReply, ""))), .unavailable, saying: "bluetoothd does not answer")
    expect(condition(.failing(BusError(BusError.accessDenied, ""))), .unavailable, saying: "usermod")
  }

  @Test(.timeLimit(.minutes(1)))
  func withoutABusEachNewTransportSaysSoAndStops() async throws {
    let bluetooth = Bluetooth(adapter: nil, busAddress: "unix:path=/dev/null/no-bus")
    let beacon = Beacon(serviceType: try ServiceType("test"), id: PeerID(digest: [UInt8](repeating: 1, count: 32)))
    for _ in 0..<2 {
      let transport = bluetooth.rfcomm()
      let explained = Promise<TransportStatus>()
      transport.start(as: beacon) { event in
        if case .status(let status) = event, status.reason?.contains("no system bus") == true {
          explained.fulfil(status)
        }
      }
      #expect(try await explained.value().state == .unavailable)
      let error = await thrown(EarshotError.self) { try await transport.dial("00:00:5E:00:53:01") }
      #expect(error?.code == .unavailable)
      await transport.stop()
    }
  }

  @Test(arguments: [
    ("Failed", "br-connection-page-timeout", EarshotError.Code.unreachable, "does not answer"),
    ("Failed", "Host is down", .unreachable, "does not answer"),
    ("Failed", "br-connection-aborted-by-local", .unreachable, "does not answer"),
    ("NotAvailable", "br-connection-profile-unavailable", .unreachable, "not running"),
    ("Failed", "br-connection-not-supported", .unreachable, "not running"),
    ("BREDR.ProfileUnavailable", "No more profiles to connect to", .unreachable, "not running"),
    ("Failed", "br-connection-unknown", .refused, "accept the prompt"),
    ("Failed", "br-connection-key-missing", .refused, "no longer has the key"),
    ("Failed", "br-connection-refused", .refused, "pair the two"),
    ("NotReady", "br-connection-adapter-not-powered", .unavailable, "went away"),
    ("Failed", "new\u{1B}words", .unreachable, "new\\u{1b}words"),
  ])
  func aFailedDialIsExplained(name: String, text: String, code: EarshotError.Code, words: String) throws {
    let error = DialFailure.error(BusError("org.bluez.Error.\(name)", text), dialling: try address(1))
    #expect(error.code == code)
    #expect(error.message.contains(words) && error.message.contains("00:00:5E:00:00:01"))
  }
}
