import CAvahi
import EarshotCore
import Glibc

/// Follows one instance's address, port and ID, whose changes raise no browser event. It must go before its client.
final class AvahiResolver: AvahiContext {
  /// Avahi lists a peer once for each interface and IP version.
  struct Instance: Hashable {
    let interface: AvahiIfIndex
    let version: AvahiProtocol
    let name: [CChar]
  }

  private let onChange: (Sighting?) -> Void
  private var resolver: OpaquePointer?

  /// `onChange` gets nil while the instance has no usable address.
  init?(client: OpaquePointer, instance: Instance, type: String, onChange: @escaping (Sighting?) -> Void) {
    self.onChange = onChange
    resolver = avahi_service_resolver_new(
      client, instance.interface, instance.version, instance.name, type, "local", instance.version, AvahiLookupFlags(0),
      { _, interface, _, event, _, _, _, _, address, port, text, flags, context in
        guard let resolver = AvahiResolver.from(context) else { return }
        guard event == AVAHI_RESOLVER_FOUND, let address,
          let endpoint = AvahiResolver.endpoint(address.pointee, port: port, interface: interface, flags: flags),
          let id = AvahiResolver.id(in: text)
        else { return resolver.onChange(nil) }
        resolver.onChange(Sighting(address: endpoint.description, idPrefix: id.bytes))
      }, pointer)
    if resolver == nil { return nil }
  }

  deinit {
    if let resolver { avahi_service_resolver_free(resolver) }
  }

  private static func endpoint(
    _ address: AvahiAddress, port: UInt16, interface: AvahiIfIndex, flags: AvahiLookupResultFlags
  ) -> Endpoint? {
    guard port != 0 else { return nil }
    // A peer on this machine shows on every interface, and one address is enough.
    if flags.rawValue & AVAHI_LOOKUP_RESULT_LOCAL.rawValue != 0 { return Endpoint(ip: .loopback, port: port) }
    let ip = withUnsafeBytes(of: address.data) { raw in
      address.proto == AVAHI_PROTO_INET6
        ? IPAddress(raw.loadUnaligned(as: in6_addr.self)) : IPAddress(raw.loadUnaligned(as: in_addr.self))
    }
    guard ip.isUnicast, !ip.isLoopback else { return nil }
    return Endpoint(ip: ip, zone: UInt32(exactly: interface).flatMap(Endpoint.zone(ofInterface:)), port: port)
  }

  static func id(in text: UnsafeMutablePointer<AvahiStringList>?) -> PeerID? {
    guard let text, let item = avahi_string_list_find(text, AvahiAdvert.idKey) else { return nil }
    let pair = UnsafeBufferPointer(start: avahi_string_list_get_text(item), count: avahi_string_list_get_size(item))
    return PeerID(String(decoding: pair.dropFirst(AvahiAdvert.idKey.utf8.count + 1), as: UTF8.self))
  }
}
