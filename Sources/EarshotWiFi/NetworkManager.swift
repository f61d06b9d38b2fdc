import EarshotCore
import EarshotDBus
import EarshotTransport

/// One connection to NetworkManager. Whatever was activated through it ends with it, even if this process is killed.
@BusActor
final class NetworkManager {
  nonisolated static let name: String = "org.freedesktop.NetworkManager"
  nonisolated static let path: String = "/org/freedesktop/NetworkManager"

  /// Notified after each signal, and when NetworkManager or the bus has gone.
  let changed: Signal = Signal()
  private(set) var changes: Int = 0 { didSet { changed.notify() } }
  /// Gets each change of a device's state.
  var onDeviceState: (_ path: String, _ state: Int, _ reason: Int) -> Void = { _, _, _ in }
  /// Its unique name, so that no call starts the daemon. Nil once it has gone.
  private var owner: String?
  private let bus: Bus

  init(timeout: Duration) async throws(DirectFault) {
    bus = Bus(address: Bus.systemAddress, defaultTimeout: timeout)
    let rules = [BusMessage.rule(forOwnerOf: Self.name), "type='signal',sender='\(Self.name)',member='StateChanged'"]
    bus.start(matching: rules, onState: { _ in self.lose() }, onSignal: { self.receive($0) })
    _ = try? await changed.wait { bus.state == .connecting ? nil : true }
    owner = try? await bus.call(.toBus("GetNameOwner", .string(Self.name))).first?.asString
    guard owner != nil else {
      close()
      throw .noManager
    }
  }

  func close() {
    bus.stop()
    (owner, onDeviceState) = (nil, { _, _, _ in })
  }

  /// A refusal of this user, or silence, is thrown as such, and any other error as `fault`.
  @discardableResult
  func call(
    _ member: String, _ arguments: BusValue..., at path: String = path, interface: String = name,
    or fault: DirectFault = .noManager
  ) async throws(DirectFault) -> [BusValue] {
    guard let owner else { throw .noManager }
    do {
      return try await bus.call(
        BusMessage(peer: owner, path: path, interface: interface, member: member, arguments: arguments))
    } catch {
      if error.name == BusError.accessDenied || error.name.hasSuffix(".PermissionDenied") { throw .noPermission }
      throw [BusError.noReply, BusError.disconnected].contains(error.name) ? .noManager : fault
    }
  }

  /// `part` is what follows NetworkManager's name in the interface's. An object that has gone has none.
  func properties(_ part: String = "", at path: String = path) async throws(DirectFault) -> [String: BusValue] {
    do {
      let interface = BusValue.string(Self.name + part)
      return try await call("GetAll", interface, at: path, interface: BusMessage.propertiesInterface, or: .unknown)
        .first?.asDictionary ?? [:]
    } catch {
      guard error == .unknown else { throw error }
      return [:]
    }
  }

  /// Without a plain "yes", NetworkManager would refuse, or have polkit ask for a password out of the blue.
  func checkPermissions() async throws(DirectFault) {
    let granted = try await call("GetPermissions").first?.asDictionary ?? [:]
    guard ["network-control", "settings.modify.own"].allSatisfy({ granted["\(Self.name).\($0)"]?.asString == "yes" })
    else { throw .noPermission }
  }

  private func receive(_ signal: BusMessage) {
    if signal.isChange(ofOwnerOf: Self.name) { return lose() }
    guard signal.peer == owner else { return }
    if signal.interface == "\(Self.name).Device", let state = signal[0]?.asInteger, let reason = signal[2]?.asInteger {
      onDeviceState(signal.path, state, reason)
    }
    changes += 1
  }

  private func lose() {
    owner = nil
    changes += 1
  }
}
