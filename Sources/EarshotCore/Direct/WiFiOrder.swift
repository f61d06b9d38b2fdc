/// A WPA2 network whose name and key are random, and are used once.
package struct DirectNetwork: Hashable, Sendable {
  package static let (idBytes, keyBytes): (Int, Int) = (6, 32)
  /// Allowed in every country, and clear of each other.
  package static let channels: [Int] = [1, 6, 11]

  /// Where two networks meet, the one with the lower ID stays.
  package let id: [UInt8]
  package let key: [UInt8]
  package let channel: Int

  package init(id: [UInt8], key: [UInt8], channel: Int) { (self.id, self.key, self.channel) = (id, key, channel) }

  /// A peer chooses only the ID, so it cannot name somebody else's network.
  package var name: String { "earshot-\(Hex.encode(id))" }
}

/// A Wi-Fi adapter that is switched on, and that this user may use.
package struct WiFiRadioState: Hashable, Sendable {
  package let interface: String
  package var canHost: Bool
  /// The name of the connection that uses it, if any does.
  package let connection: String?

  package init(interface: String, canHost: Bool, connection: String?) {
    (self.interface, self.canHost, self.connection) = (interface, canHost, connection)
  }
}

/// The network that the radio should be on.
package struct WiFiOrder: Hashable, Sendable {
  /// Names this order in the answers to it.
  package let token: Int
  package let network: DirectNetwork
  package let isHost: Bool
  package let interface: String
  /// The connection that the user has agreed to lose. A radio that is on any other fails with `inUse`.
  package let displaces: String?
  /// A phone needs an IPv4 address, from DHCP.
  package var isForPhones: Bool = false

  package init(token: Int, network: DirectNetwork, isHost: Bool, interface: String, displaces: String?) {
    (self.token, self.network, self.isHost, self.interface, self.displaces) = (
      token, network, isHost, interface, displaces
    )
  }
}

/// What the engine asks of the radio, or has to tell the app.
package enum DirectEvent {
  /// Look at the radio, then call `radioSurveyed`.
  case survey
  /// Replaces the last order; nil gives the radio back. Call `radioIsUp`, and `radioFailed` if it ends by itself.
  case order(WiFiOrder?)
  case status(DirectWiFiStatus)
}
