import EarshotCore
import EarshotDBus
import EarshotTransport

/// Links over classic Bluetooth, through BlueZ's profile API.
@BusActor
final class RFCOMMTransport: Transport {
  /// How long the adapter stays connectable for a call that was announced.
  private static let callWindow: Duration = .seconds(30)

  nonisolated let kind: LinkKind = .rfcomm
  nonisolated var discovery: (any Discovery)? { inquiry }

  private let radio: Radio
  private let inquiry: InquiryDiscovery
  private var running: (profile: Profile, dialler: Dialler)?
  private var callWindowEnd: ScheduledAction?

  nonisolated init(radio: Radio) {
    self.radio = radio
    inquiry = InquiryDiscovery(radio: radio)
  }

  nonisolated func start(as beacon: Beacon, report: @escaping @Sendable (TransportEvent) -> Void) {
    BusActor.enqueue { [self] in
      let uuid = ServiceUUID(beacon.serviceType)
      let profile = Profile(uuid: uuid, radio: radio)
      let dialler = Dialler(uuid: uuid, radio: radio)
      running = (profile, dialler)
      profile.start(
        onStatus: { [inquiry] status in
          report(.status(status))
          inquiry.setListening(status.state == .up)
        },
        onLink: { link in
          if !dialler.claim(link) { report(.accepted(link)) }
        })
    }
  }

  func dial(_ address: String) async throws(EarshotError) -> any Link {
    guard let device = BluetoothAddress(address) else {
      let shown = String(address.prefix(80)).printable
      throw EarshotError(.invalidArgument, "\"\(shown)\" is not a Bluetooth address such as 00:00:5E:00:53:01")
    }
    guard let running, running.profile.status.state == .up, let adapter = radio.condition.adapter else {
      throw EarshotError(.unavailable, "cannot dial \(device): \(running?.profile.status.reason ?? "RFCOMM is off")")
    }
    return try await running.dialler.dial(device, from: adapter)
  }

  nonisolated func resolve(_ typed: String) async throws(EarshotError) -> [String] {
    BluetoothAddress(typed).map { [$0.description] } ?? []
  }

  /// Before BlueZ 5.79, an ordinary user can make an adapter connectable only by making it discoverable.
  func expectCall() async {
    guard running != nil else { return }
    callWindowEnd?.cancel()
    callWindowEnd = BusActor.schedule(after: Self.callWindow) { self.radio.visibility.withdraw(for: self) }
    radio.visibility.request(for: self)
    await radio.visibility.settle()
  }

  func stop() async {
    guard let profile = running.take()?.profile else { return }
    callWindowEnd.take()?.cancel()
    radio.visibility.withdraw(for: self)
    inquiry.setListening(false)
    await profile.stop()
  }
}
