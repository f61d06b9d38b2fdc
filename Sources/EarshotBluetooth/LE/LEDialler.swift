import EarshotCore
import EarshotDBus
import EarshotLinux
import EarshotTransport
import Glibc

/// Opens an LE channel so that no pairing begins, and so that BlueZ leaves its connection alone.
@BusActor
struct LEDialler {
  /// The server is nil where the connection was there before, and somebody else holds its ATT channel.
  typealias Opened = (channel: Int32, server: EmptyGATTServer?)

  private static let signalTimeout: Duration = .seconds(3)
  /// A kernel takes or refuses a channel at once, so a connection on which it is silent for this long is dead.
  private static let deadAfter: Duration = .seconds(8)

  let radio: Radio
  let adapter: Adapter
  let address: LEAddress

  /// The caller closes the channel, and keeps the server for as long as the connection is in use.
  func dial() async throws(SystemError) -> Opened {
    if device?.isConnected == false { await makeDevicePermanent() }
    if device == nil {
      // BlueZ has no object to keep until it has met the device. Keeping it ends this first connection.
      let server = try await LESockets.connectAttributes(to: address, from: adapter.address)
      await wait { device != nil }
      await makeDevicePermanent()
      await wait { device?.isConnected != true }
      withExtendedLifetime(server) {}
    }
    guard device?.isBlocked != true else { throw SystemError("connect", number: EPERM) }
    guard !Task.isCancelled else { throw SystemError("connect", number: ECANCELED) }
    let connectedSince = device?.isConnected == true ? BusActor.reactor.now : nil
    do {
      return try await LESockets.connect(to: address, from: adapter.address)
    } catch {
      if let connectedSince, BusActor.reactor.now - connectedSince >= Self.deadAfter { endDeadConnection() }
      throw error
    }
  }

  /// The peer's kernel has lost track of the connection, while its controller keeps it up and so refuses a new one.
  /// BlueZ can end only all connections to a device, so this is left undone where one may be in use.
  private func endDeadConnection() {
    guard let device, device.isConnected, !device.isBonded, !radio.connections.hasLink(to: address.device),
      !Controller.hasClassicConnection(to: address.device, on: adapter)
    else { return }
    let call = BusMessage(peer: adapter.identity.daemon, path: path, interface: Device.interface, member: "Disconnect")
    radio.blueZ.bus.call(call) { _ in }
  }

  private var path: String { adapter.path(of: address.device) }
  private var device: Device? { radio.blueZ.tree?.device(at: path) }

  /// BlueZ forgets a device whose services it has not read 30 s after a scan last heard it, and cuts its connection.
  /// Of all that makes it keep one, only a block neither pairs nor uses the radio. The block and its lifting leave in a
  /// single write, so that no crash of ours can come between them.
  private func makeDevicePermanent() async {
    guard let device, !device.isBonded, !device.isBlocked else { return }
    let changes = [true, false].map {
      BlueZ.setting("Blocked", of: Device.interface, at: path, in: adapter.identity.daemon, to: .bool($0))
    }
    // Without it the link still works, and is redialled if BlueZ cuts it.
    guard (try? await radio.blueZ.bus.callTogether(changes)) != nil else { return }
    await wait { self.device?.isBlocked != true }
  }

  private func wait(until isDone: () -> Bool) async {
    _ = try? await radio.changed.wait(atMost: Self.signalTimeout, on: BusActor.reactor) { isDone() ? true : nil }
  }
}
