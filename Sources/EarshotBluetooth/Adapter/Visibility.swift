import EarshotDBus

/// Keeps the adapter discoverable, and with that connectable, while anybody wants it.
///
/// It is only ever made discoverable under a timeout, which the kernel enforces if we crash, and is renewed on expiry.
@BusActor
final class Visibility {
  /// BlueZ's default, which stands in while the user's own setting is "for ever".
  private static let safeTimeout: UInt32 = 180
  private static let retryPause: Duration = .seconds(2)

  /// What we did to an adapter. It is kept by address, since BlueZ stores the timeout across restarts.
  private struct Changes {
    var madeDiscoverable: Bool = false
    var replacedTimeout: Bool = false
  }

  private let blueZ: BlueZ
  private lazy var reconciler: Reconciler = Reconciler { [weak self] in await self?.step() }
  private var adapter: Adapter?
  /// Each is told why the adapter cannot be made discoverable, and nil once it is.
  private var wishes: [ObjectIdentifier: (String?) -> Void] = [:]
  private var changes: [BluetoothAddress: Changes] = [:]

  init(blueZ: BlueZ) { self.blueZ = blueZ }

  func use(_ adapter: Adapter?) {
    self.adapter = adapter
    reconciler.run()
  }

  func request(for user: AnyObject, onProblem: @escaping (String?) -> Void = { _ in }) {
    if wishes.updateValue(onProblem, forKey: ObjectIdentifier(user)) == nil { reconciler.run() }
  }

  func withdraw(for user: AnyObject) {
    if wishes.removeValue(forKey: ObjectIdentifier(user)) != nil { reconciler.run() }
  }

  func settle() async { await reconciler.settle() }

  private func step() async -> Duration? {
    let target = wishes.isEmpty ? nil : adapter
    var hasFailed = false
    for other in blueZ.tree?.adapters ?? [] where other.address != target?.address {
      if (try? await restore(other)) == nil { hasFailed = true }
    }
    var problem: String?
    do {
      if let target { try await show(target) }
    } catch {
      problem = "others cannot find this machine: \(AdapterCondition.reason(for: error))"
    }
    for tell in wishes.values { tell(problem) }
    return hasFailed || problem != nil ? Self.retryPause : nil
  }

  private func show(_ adapter: Adapter) async throws(BusError) {
    guard try await blueZ.property("Discoverable", of: adapter.identity)?.asBool != true else { return }
    if adapter.discoverableTimeout == 0 {
      changes[adapter.address, default: Changes()].replacedTimeout = true
      try await blueZ.set("DiscoverableTimeout", of: adapter.identity, to: .uint32(Self.safeTimeout))
    }
    changes[adapter.address, default: Changes()].madeDiscoverable = true
    try await blueZ.set("Discoverable", of: adapter.identity, to: .bool(true))
  }

  private func restore(_ adapter: Adapter) async throws(BusError) {
    guard let made = changes[adapter.address] else { return }
    // Switching an adapter off ends a timed discoverability.
    if made.madeDiscoverable, adapter.isPowered {
      try await blueZ.set("Discoverable", of: adapter.identity, to: .bool(false))
    }
    if made.replacedTimeout { try await blueZ.set("DiscoverableTimeout", of: adapter.identity, to: .uint32(0)) }
    changes[adapter.address] = nil
  }
}
