/// What `earshot guest` asks of the service.
package enum GuestRequest: Codable, Sendable {
  /// Gets `guestLink`. A link that is open for the same chat is given again, and lasts from now.
  case open(room: String?, lifetime: Double, isEncrypted: Bool, withHotspot: Bool)
  /// These get `guests`: those who are in or wait, or those who have been ended.
  case list
  case remove(String)
  case close
}

/// An open link to the guest page.
package struct GuestLinkSummary: Codable, Sendable {
  package static let longestLifetime: Double = 7 * 24 * 3600

  package struct Hotspot: Codable, Sendable {
    package let name: String
    package let password: String
    /// The network that the radio has left for it.
    package let displaced: String?

    package init(name: String, password: String, displaced: String?) {
      (self.name, self.password, self.displaced) = (name, password, displaced)
    }
  }

  /// One for each network, the likeliest first.
  package let urls: [String]
  package let expires: Int64
  package let room: String?
  /// Of the certificate; nil for plain HTTP.
  package let fingerprint: String?
  package let hotspot: Hotspot?

  package init(urls: [String], expires: Int64, room: String?, fingerprint: String?, hotspot: Hotspot?) {
    (self.urls, self.expires, self.room, self.fingerprint, self.hotspot) = (urls, expires, room, fingerprint, hotspot)
  }
}

/// A guest who is in, or waits to be let in.
package struct GuestSummary: Codable, Sendable {
  package enum State: String, Codable, Sendable {
    case waiting, connected, away
  }

  package let peer: PeerRef
  package let room: String?
  package let state: State

  package init(peer: PeerRef, room: String?, state: State) { (self.peer, self.room, self.state) = (peer, room, state) }
}
