import CAvahi
import EarshotCore
import EarshotTransport
import Glibc

/// Browses for one service type and reports the addresses of its instances. It must go before its client does.
final class AvahiSearch: AvahiContext {
  private struct Entry {
    var resolver: AvahiResolver?
    var address: String?
    /// Not yet listed again by the newest browser.
    var isStale: Bool = false
  }

  /// The daemon allows a client 1,024 objects.
  private static let mostInstances: Int = 768

  /// Avahi's error number, once browsing has ended.
  private(set) var failure: Int32?
  private let client: OpaquePointer
  private let type: String
  private let report: (DiscoveryEvent) -> Void
  private let onFailure: () -> Void
  private var browser: OpaquePointer?
  private var entries: [AvahiResolver.Instance: Entry] = [:]

  /// `onFailure` tells of a later failure, from inside Avahi: it must not release this object.
  init(
    client: OpaquePointer, beacon: Beacon, report: @escaping (DiscoveryEvent) -> Void, onFailure: @escaping () -> Void
  ) {
    self.client = client
    self.report = report
    self.onFailure = onFailure
    type = AvahiAdvert.registrationType(of: beacon.serviceType)
    askAgain()
  }

  deinit {
    if let browser { avahi_service_browser_free(browser) }
    for address in Set(entries.values.compactMap(\.address)) { report(.lost(address: address)) }
  }

  /// An old browser asks the network only once an hour, and a new one at once. What is known stays meanwhile.
  func askAgain() {
    if let browser { avahi_service_browser_free(browser) }
    for instance in entries.keys { entries[instance]?.isStale = true }
    browser = avahi_service_browser_new(
      client, AvahiIfIndex(AVAHI_IF_UNSPEC), AvahiProtocol(AVAHI_PROTO_UNSPEC), type, "local", AvahiLookupFlags(0),
      { _, interface, version, event, name, _, _, flags, context in
        guard flags.rawValue & AVAHI_LOOKUP_RESULT_OUR_OWN.rawValue == 0 else { return }
        let name = name.map { Array(UnsafeBufferPointer(start: $0, count: strlen($0) + 1)) } ?? [0]
        AvahiSearch.from(context)?.handle(event, of: .init(interface: interface, version: version, name: name))
      }, pointer)
    if browser == nil { failure = avahi_client_errno(client) }
  }

  private func handle(_ event: AvahiBrowserEvent, of instance: AvahiResolver.Instance) {
    switch event {
    case AVAHI_BROWSER_NEW:
      add(instance)
    case AVAHI_BROWSER_REMOVE:
      remove(instance)
    case AVAHI_BROWSER_ALL_FOR_NOW:
      for (instance, entry) in entries where entry.isStale { remove(instance) }
    case AVAHI_BROWSER_FAILURE:
      failure = avahi_client_errno(client)
      onFailure()
    default:
      break
    }
  }

  private func add(_ instance: AvahiResolver.Instance) {
    if entries[instance] == nil, entries.count >= Self.mostInstances {
      // A peer that vanished stays listed for over an hour, with no address.
      guard let vanished = entries.first(where: { $0.value.address == nil }) else { return }
      remove(vanished.key)
    }
    entries[instance] = Entry(address: entries[instance]?.address)
    let resolver = AvahiResolver(client: client, instance: instance, type: type) { [unowned self] in
      record($0, for: instance)
    }
    entries[instance]?.resolver = resolver
  }

  private func remove(_ instance: AvahiResolver.Instance) {
    record(nil, for: instance)
    entries[instance] = nil
  }

  private func record(_ sighting: Sighting?, for instance: AvahiResolver.Instance) {
    let old = entries[instance]?.address
    entries[instance]?.address = sighting?.address
    if let old, !entries.values.contains(where: { $0.address == old }) { report(.lost(address: old)) }
    guard let sighting else { return }
    // The records of a peer that has restarted can come before the old ones go, and it deserves a fresh start.
    let rivals = entries.filter { $0.value.address == sighting.address && $0.key != instance }
    if old != sighting.address, !rivals.isEmpty, !rivals.contains(where: { $0.key.name == instance.name }) {
      report(.lost(address: sighting.address))
    }
    report(.sighted(sighting))
  }
}
