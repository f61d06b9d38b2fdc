import EarshotCore
import EarshotDBus

/// The settings of a direct network, as NetworkManager takes them.
struct WiFiProfile {
  /// The profile is never saved, and is deleted when its activation ends or our connection to the bus does.
  static let options: BusValue = .properties([
    "persist": .string("volatile"), "bind-activation": .string("dbus-client"),
  ])

  let order: WiFiOrder
  let user: String

  var settings: BusValue {
    let network = order.network
    let groups: [String: [String: BusValue]] = [
      // A profile of one user's own needs no administrator.
      "connection": [
        "id": .string(network.name), "type": .string("802-11-wireless"), "autoconnect": .bool(false),
        "permissions": .strings(["user:\(user):"]),
      ],
      "802-11-wireless": [
        "ssid": .bytes(Array(network.name.utf8)), "mode": .string(order.isHost ? "ap" : "infrastructure"),
        "band": .string("bg"), "channel": .uint32(UInt32(network.channel)),
        // Power saving is off.
        "powersave": .uint32(2),
      ],
      // Protected management frames are off, since several drivers cannot host with them.
      "802-11-wireless-security": [
        "key-mgmt": .string("wpa-psk"), "psk": .string(Hex.encode(network.key)), "proto": .strings(["rsn"]),
        "pairwise": .strings(["ccmp"]), "group": .strings(["ccmp"]), "pmf": .int32(1),
        // WPS is off, or a stranger could ask for the key.
        "wps-method": .uint32(1),
      ],
      // Link-local addresses need no DHCP and lead nowhere else, so nobody's Internet is shared.
      // NetworkManager serves DHCP only together with sharing.
      "ipv4": ["method": .string(order.isForPhones ? "shared" : "disabled")], "ipv6": ["method": .string("link-local")],
    ]
    return .array(of: "{sa{sv}}", groups.sorted { $0.key < $1.key }.map { .entry(.string($0), .properties($1)) })
  }
}
