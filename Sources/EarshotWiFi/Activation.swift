import EarshotCore
import EarshotDBus
import EarshotTransport

/// One stay of an adapter on a direct network.
@BusActor
final class Activation {
  /// Of `NMActiveConnectionState`.
  private static let (activating, activated, deactivated): (Int, Int, Int) = (1, 2, 4)
  /// A little more than NetworkManager gives wpa_supplicant.
  private static let startTimeout: Duration = .seconds(30)
  private static let endTimeout: Duration = .seconds(5)

  private let profile: WiFiProfile
  /// As it was before.
  private let device: WiFiDevice
  private let manager: NetworkManager
  private var path: String?
  private var progress: DeviceProgress = DeviceProgress()

  init(_ profile: WiFiProfile, on device: WiFiDevice, in manager: NetworkManager) {
    (self.profile, self.device, self.manager) = (profile, device, manager)
    manager.onDeviceState = { [weak self] path, state, reason in
      if path == device.path { self?.progress.note(state, reason: reason) }
    }
  }

  /// Returns when the network has failed, or with nil when the task is cancelled.
  func run(onUp: () -> Void) async -> DirectFault? {
    do {
      // NetworkManager takes a slow handshake for a wrong key, and would ask the user for another.
      if try await !activate(), try await !activate() { throw DirectFault.joinFailed }
      onUp()
      _ = try await awaitState(atMost: .seconds(365 * 24 * 3600)) {
        progress.wantsAnotherKey || $0 ?? .max > Self.activated
      }
      throw DirectFault.networkLost
    } catch {
      guard !Task.isCancelled, let fault = error as? DirectFault else { return nil }
      // A radio that was switched off is the better explanation.
      do { _ = try await WiFiDevice.choose(in: manager) } catch { if error != .noAdapter { return error } }
      return fault
    }
  }

  /// Ends the network, and brings the earlier connection back unless the user has chosen otherwise meanwhile.
  /// NetworkManager would do so by itself only for a profile that connects automatically.
  func giveBack() async {
    guard let path else { return }
    let now = try? await WiFiDevice(at: device.path, in: manager)
    if let earlier = device.active?.profile, let now, now.state >= WiFiDevice.disconnected, now.mayConnect,
      !progress.isReplaced,
      now.active?.path ?? path == path
    {
      _ = try? await manager.call(
        "ActivateConnection", .objectPath(earlier), .objectPath(device.path), .objectPath("/"))
    }
    _ = try? await manager.call("DeactivateConnection", .objectPath(path))
    // The next survey should not take it for a connection of the user's.
    _ = try? await awaitState(atMost: Self.endTimeout) { $0 ?? Self.deactivated == Self.deactivated }
  }

  /// Returns false if NetworkManager is about to ask for another key.
  private func activate() async throws -> Bool {
    try Task.checkCancellation()
    let (failure, timeout): (DirectFault, DirectFault) =
      profile.order.isHost ? (.startFailed, .startFailed) : (.joinFailed, .joinTimedOut)
    let started = BusActor.reactor.now
    progress = DeviceProgress()
    let reply = try await manager.call(
      "AddAndActivateConnection2", profile.settings, .objectPath(device.path), .objectPath("/"), WiFiProfile.options,
      or: failure)
    path = reply.dropFirst().first?.asString
    var state: Int?
    let hasEnded = try await awaitState(atMost: Self.startTimeout) {
      state = $0
      return progress.wantsAnotherKey || progress.isOnAir || $0 ?? .max > Self.activating
    }
    if state == Self.activated || progress.isOnAir && state == Self.activating { return true }
    if progress.wantsAnotherKey { return false }
    throw hasEnded && BusActor.reactor.now - started < Self.startTimeout / 2 ? failure : timeout
  }

  /// Looks again after each change. The state is nil once the activation has gone.
  private func awaitState(atMost limit: Duration, _ isReached: (Int?) -> Bool) async throws -> Bool {
    let deadline = BusActor.reactor.now + limit
    while let path {
      let seen = manager.changes
      if isReached(try await manager.properties(".Connection.Active", at: path)["State"]?.asInteger) { return true }
      let hasChanged = try await manager.changed.wait(atMost: deadline - BusActor.reactor.now, on: BusActor.reactor) {
        manager.changes != seen ? true : nil
      }
      if hasChanged == nil { break }
    }
    return false
  }
}
