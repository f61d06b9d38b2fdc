/// This machine's addresses that a browser nearby can use, the likeliest first. Browsers take no IPv6 link-local ones.
package func browserAddresses(on interface: String? = nil) -> [String] {
  let usable = (LocalAddress.current() ?? []).filter {
    !$0.ip.isVersion6 && $0.reach != .containers && $0.interface == interface ?? $0.interface
  }
  return LocalAddress.worthSharing(usable).map(\.ip.description)
}
