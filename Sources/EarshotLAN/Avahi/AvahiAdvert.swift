import CAvahi
import EarshotCore
import EarshotTransport

/// Our DNS-SD records, published for as long as this object lives. It must go before its client does.
final class AvahiAdvert: AvahiContext {
  static let idKey: String = "id"

  /// Avahi's error number, once the records are no longer published.
  private(set) var failure: Int32?
  private let onFailure: () -> Void
  private var group: OpaquePointer?

  static func registrationType(of serviceType: ServiceType) -> String { "_\(serviceType)._tcp" }

  /// `onFailure` tells of a later failure, from inside Avahi: it must not release this object.
  init(client: OpaquePointer, beacon: Beacon, port: UInt16, onFailure: @escaping () -> Void) {
    self.onFailure = onFailure
    group = avahi_entry_group_new(
      client, { group, state, context in AvahiAdvert.from(context)?.handle(state, of: group) }, pointer)
    guard let group else {
      failure = avahi_client_errno(client)
      return
    }
    // A new name each time gets round a collision, and shows a restart to those who have the old records cached.
    let name = "\(Hex.encode(beacon.id.bytes.prefix(4)))-\(Hex.encode((0..<4).map { _ in .random(in: 0 ... .max) }))"
    let text = avahi_string_list_add(nil, "\(Self.idKey)=\(beacon.id)")
    defer { avahi_string_list_free(text) }
    var result = avahi_entry_group_add_service_strlst(
      group, AvahiIfIndex(AVAHI_IF_UNSPEC), AvahiProtocol(AVAHI_PROTO_UNSPEC), AvahiPublishFlags(0), name,
      Self.registrationType(of: beacon.serviceType), nil, nil, port, text)
    if result >= 0 { result = avahi_entry_group_commit(group) }
    if result < 0 { failure = result }
  }

  deinit {
    if let group { avahi_entry_group_free(group) }
  }

  private func handle(_ state: AvahiEntryGroupState, of group: OpaquePointer?) {
    switch state {
    case AVAHI_ENTRY_GROUP_COLLISION: failure = Int32(AVAHI_ERR_COLLISION)
    case AVAHI_ENTRY_GROUP_FAILURE: failure = avahi_client_errno(avahi_entry_group_get_client(group))
    default: return
    }
    onFailure()
  }
}
