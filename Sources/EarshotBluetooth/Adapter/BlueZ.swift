import EarshotDBus

/// Follows bluetoothd through its restarts, and those of the bus.
@BusActor
final class BlueZ {
  enum State {
    case starting
    case noBus(BusError)
    case notRunning
    /// It owns its name but gives us no objects. We keep asking.
    case failing(BusError)
    case running(ObjectTree)
  }

  private static let name: String = "org.bluez"
  private static let retryPause: Duration = .seconds(3)

  let bus: Bus
  private(set) var state: State = .starting
  /// The unique name of bluetoothd. Calls go to it rather than to `org.bluez`, so that none starts the daemon.
  private(set) var owner: String?
  private var onChange: (ObjectTree.Change) -> Void = { _ in }

  init(busAddress: String) { bus = Bus(address: busAddress) }

  var tree: ObjectTree? { if case .running(let tree) = state { tree } else { nil } }

  /// A change of `state` is reported as one of the adapters.
  func start(onChange: @escaping (ObjectTree.Change) -> Void) {
    self.onChange = onChange
    bus.start(
      matching: [BusMessage.rule(forOwnerOf: Self.name), "type='signal',sender='\(Self.name)'"],
      onState: { self.follow($0) }, onSignal: { self.receive($0) })
  }

  func stop() {
    bus.stop()
    onChange = { _ in }
    owner = nil
    state = .starting
  }

  /// Calls a method of the adapter's own interface, or of another at its path.
  func call(
    _ adapter: Adapter.Identity, interface: String = Adapter.interface, _ member: String, _ arguments: BusValue...
  ) async throws(BusError) {
    try await bus.call(
      BusMessage(peer: adapter.daemon, path: adapter.path, interface: interface, member: member, arguments: arguments))
  }

  /// Asks afresh, for when a signal may still be on its way.
  func property(_ name: String, of adapter: Adapter.Identity) async throws(BusError) -> BusValue? {
    try await bus.call(
      BusMessage(
        peer: adapter.daemon, path: adapter.path, interface: BusMessage.propertiesInterface, member: "Get",
        arguments: [.string(Adapter.interface), .string(name)])
    ).first
  }

  func set(_ name: String, of adapter: Adapter.Identity, to value: BusValue) async throws(BusError) {
    try await bus.call(Self.setting(name, of: Adapter.interface, at: adapter.path, in: adapter.daemon, to: value))
  }

  /// The call that sets a property.
  static func setting(_ name: String, of interface: String, at path: String, in daemon: String, to value: BusValue)
    -> BusMessage
  {
    BusMessage(
      peer: daemon, path: path, interface: BusMessage.propertiesInterface, member: "Set",
      arguments: [.string(interface), .string(name), .variant(value)])
  }

  private func follow(_ busState: Bus.State) {
    owner = nil
    switch busState {
    case .connecting: become(.starting)
    case .failed(let error): become(.noBus(error))
    case .connected: findOwner()
    }
  }

  private func findOwner() {
    let connection = bus.state
    bus.call(.toBus("GetNameOwner", .string(Self.name))) { reply in
      guard self.bus.state == connection else { return }
      self.adopt(owner: (try? reply.get())?.first?.asString)
    }
  }

  private func adopt(owner: String?) {
    self.owner = owner
    become(owner == nil ? .notRunning : .starting)
    if let owner { loadObjects(from: owner) }
  }

  private func loadObjects(from daemon: String) {
    guard owner == daemon else { return }
    let request = BusMessage(
      peer: daemon, path: "/", interface: "org.freedesktop.DBus.ObjectManager", member: "GetManagedObjects")
    bus.call(request) { reply in
      guard self.owner == daemon else { return }
      switch reply {
      case .success(let values):
        self.become(.running(ObjectTree(daemon: daemon, objects: values.first)))
      case .failure(let error):
        self.become(.failing(error))
        BusActor.schedule(after: Self.retryPause) { self.loadObjects(from: daemon) }
      }
    }
  }

  private func receive(_ signal: BusMessage) {
    if signal.isChange(ofOwnerOf: Self.name) {
      adopt(owner: signal[2]?.asString.flatMap { $0.isEmpty ? nil : $0 })
    } else if signal.peer == owner, var tree {
      let changes = tree.apply(signal)
      state = .running(tree)
      for change in changes { onChange(change) }
    }
  }

  private func become(_ next: State) {
    state = next
    onChange(.adapters)
  }
}
