import EarshotCore
import EarshotDBus
import EarshotTransport
import Glibc

/// Hosts and joins direct networks through NetworkManager, as an ordinary user. It never switches a radio on.
package struct NetworkManagerRadio: WiFiRadio {
  private let timeout: Duration

  /// `timeout` is how long NetworkManager may take over one call. For our permissions it asks polkit some twenty
  /// questions, which is slow on a busy machine.
  package init(timeout: Duration = .seconds(60)) { self.timeout = timeout }

  @BusActor
  package func survey() async -> Result<WiFiRadioState, DirectFault> {
    do {
      let manager = try await NetworkManager(timeout: timeout)
      defer { manager.close() }
      let device = try await WiFiDevice.choose(in: manager)
      try await manager.checkPermissions()
      return .success(device.radio)
    } catch {
      return .failure(error)
    }
  }

  @BusActor
  package func stay(on order: WiFiOrder, onUp: @escaping @Sendable () -> Void) async -> DirectFault? {
    do throws(DirectFault) {
      let manager = try await NetworkManager(timeout: timeout)
      defer { manager.close() }
      let device = try await WiFiDevice.choose(in: manager, named: order.interface)
      guard device.active == nil || device.radio.connection == order.displaces else { throw .inUse }
      guard let user = getpwuid(getuid())?.pointee.pw_name.map({ String(cString: $0) }) else { throw .noPermission }
      let activation = Activation(WiFiProfile(order: order, user: user), on: device, in: manager)
      let fault = await activation.run(onUp: onUp)
      // In a task of its own, since a cancelled one cannot wait.
      await Task { await activation.giveBack() }.value
      return fault
    } catch {
      return error
    }
  }
}
