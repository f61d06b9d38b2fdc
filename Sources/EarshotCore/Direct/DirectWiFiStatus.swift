/// When a peer may use its Wi-Fi radio for a network with members that it reaches only slowly.
public enum DirectWiFiPolicy: String, Hashable, Sendable {
  /// Unasked where the radio is on and unused, and otherwise after a question.
  case auto
  /// Always after a question.
  case ask
  /// Not at all.
  case never
}

/// How direct Wi-Fi stands on this machine.
public struct DirectWiFiStatus: Hashable, Sendable {
  /// The network that this machine hosts or has joined.
  public struct Network: Hashable, Sendable {
    /// Its SSID.
    public let name: String
    /// Whether this machine is its access point.
    public let isHost: Bool
    /// False while it is being started or joined.
    public let isUp: Bool
    /// The Wi-Fi connection that has made way for it, and comes back afterwards.
    public let displaced: String?
  }

  /// Something that only the local user may decide.
  public struct Question: Hashable, Sendable {
    /// Who would be reached.
    public let peer: PeerID
    /// The Wi-Fi connection that the user would lose meanwhile.
    public let displaced: String?
    /// Whether somebody has asked for it, so that it lasts until one side ends it.
    public let isByHand: Bool
  }

  /// Nil while there is none.
  public internal(set) var network: Network?
  /// The peers that have a link over it.
  public internal(set) var peers: [PeerID] = []
  /// What waits for `DirectWiFi.answer`.
  public internal(set) var questions: [Question] = []
}

extension LinkKind {
  /// In reports, a direct Wi-Fi network that is on its way or has failed. The links over it are ordinary TCP.
  public static let directWiFi: LinkKind = LinkKind(name: "direct", title: "Direct Wi-Fi", medium: .wifi, rank: .max)
}
