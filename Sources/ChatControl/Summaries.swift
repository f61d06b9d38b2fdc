/// The running service.
package struct ServiceStatus: Codable, Sendable {
  package let id: String
  package let name: String
  package let isVisible: Bool
  package let pid: Int32
  package let port: UInt16?
  package let version: String

  package init(id: String, name: String, isVisible: Bool, pid: Int32, port: UInt16?) {
    self.id = id
    self.name = name
    self.isVisible = isVisible
    self.pid = pid
    self.port = port
    version = Control.release
  }
}

/// A peer who is around, or a contact.
package struct PeerSummary: Codable, Hashable, Sendable {
  package let peer: PeerRef
  package let state: String
  package let isContact: Bool
  package let via: KindRef?

  package init(peer: PeerRef, state: String, isContact: Bool, via: KindRef?) {
    self.peer = peer
    self.state = state
    self.isContact = isContact
    self.via = via
  }
}

/// One of this machine's transports.
package struct TransportSummary: Codable, Sendable {
  package let kind: KindRef
  package let state: String
  package let reason: String?
  package var interface: String?
  package var detail: String?

  package init(kind: KindRef, state: String, reason: String?) {
    self.kind = kind
    self.state = state
    self.reason = reason
  }
}

/// One link, or one attempt at it.
package struct LinkSummary: Codable, Sendable {
  /// Nil until the far end has proved who it is.
  package let peer: PeerRef?
  package let kind: KindRef
  package let state: String
  package let reason: String
  package let address: String
  package var interface: String?
  package var roundTripMilliseconds: Double?
  package var signalStrength: Int?
  package var sentBytes: Int = 0
  package var receivedBytes: Int = 0

  package init(peer: PeerRef?, kind: KindRef, state: String, reason: String, address: String) {
    self.peer = peer
    self.kind = kind
    self.state = state
    self.reason = reason
    self.address = address
  }
}
