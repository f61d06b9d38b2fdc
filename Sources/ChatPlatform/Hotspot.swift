import ChatModel
import Earshot
import EarshotLinux
import EarshotWiFi

/// A Wi-Fi network for phones, where there is no other.
@MainActor
package final class Hotspot {
  private static let addressTimeout: Duration = .seconds(60)

  package let summary: GuestLinkSummary.Hotspot
  package let interface: String
  private let stay: Task<DirectFault?, Never>

  /// Returns once the network has an address. `onLoss` gets the reason if it ends by itself later.
  package init(onLoss: @escaping @MainActor (String) -> Void) async throws {
    func failure(_ words: String) -> Failure { Failure(.failed, "no hotspot: \(words)") }
    let radio = NetworkManagerRadio()
    let state = try await radio.survey().mapError { failure($0.words(isOwn: true)) }.get()
    guard state.canHost else {
      throw failure("this Wi-Fi adapter cannot host a network; join a phone's hotspot, and leave --hotspot out")
    }
    func random(_ count: Int) -> [UInt8] { (0..<count).map { _ in .random(in: 0...255) } }
    // Under 64 digits it is a passphrase, which phones take where they may refuse a raw key.
    let network = DirectNetwork(id: random(3), key: random(10), channel: DirectNetwork.channels.randomElement() ?? 1)
    var order = WiFiOrder(
      token: 0, network: network, isHost: true, interface: state.interface, displaces: state.connection)
    order.isForPhones = true
    let (up, ended) = (Promise<Void>(), Promise<DirectFault?>())
    summary = GuestLinkSummary.Hotspot(
      name: network.name, password: Hex.encode(network.key), displaced: state.connection)
    interface = state.interface
    stay = Task { [order] in
      let fault = await radio.stay(on: order) { up.fulfil(()) }
      ended.fulfil(fault)
      return fault
    }
    let deadline = ContinuousClock.now + Self.addressTimeout
    while up.current == nil || browserAddresses(on: interface).isEmpty {
      guard ended.current == nil, .now < deadline, (try? await Task.sleep(for: .milliseconds(100))) != nil else {
        let fault = (ended.current ?? nil) ?? .startFailed
        await stop()
        throw failure("\(fault.words(isOwn: true)). It also needs dnsmasq; on Debian, install dnsmasq-base")
      }
    }
    Task { [stay] in await stay.value.map { onLoss($0.words(isOwn: true)) } }
  }

  /// Returns once the radio is on its way back to where it was.
  package func stop() async {
    stay.cancel()
    _ = await stay.value
  }
}
