/// What a command asks about direct Wi-Fi. Each gets `direct`.
package enum DirectRequest: Codable, Sendable {
  case status, off
  /// Answered when there is a link over the network. Hanging up calls it off.
  case connect(peer: String)
  /// With no peer, the only open question.
  case answer(peer: String?, isYes: Bool)
}

/// How direct Wi-Fi stands.
package struct DirectSummary: Codable, Equatable, Sendable {
  /// The network that this machine hosts or has joined.
  package struct Network: Codable, Equatable, Sendable {
    package let name: String
    package let isHost: Bool
    package let isUp: Bool
    /// The Wi-Fi connection that comes back afterwards.
    package let displaced: String?
  }

  package let network: Network?
  package let peers: [PeerRef]
  package let questions: [DirectQuestion]

  package init(_ status: DirectWiFiStatus, naming ref: (PeerID) -> PeerRef) {
    network = status.network.map { Network(name: $0.name, isHost: $0.isHost, isUp: $0.isUp, displaced: $0.displaced) }
    peers = status.peers.map(ref)
    questions = status.questions.map {
      DirectQuestion(peer: ref($0.peer), displaced: $0.displaced, isByHand: $0.isByHand)
    }
  }

  /// Safe to print.
  package var sentence: String {
    guard let network else { return "There is no direct Wi-Fi network." }
    let verb = network.isUp ? (network.isHost ? "Hosting" : "On") : (network.isHost ? "Starting" : "Joining")
    let company = peers.isEmpty ? "" : " with \(peers.map(\.label).joined(separator: ", "))"
    let promise = network.displaced.map { "; \"\($0.printable)\" comes back afterwards" } ?? ""
    return "\(verb) the direct Wi-Fi network \(network.name)\(company)\(promise)."
  }
}

/// Whether to make a direct Wi-Fi network, where only the user may decide.
package struct DirectQuestion: Codable, Equatable, Sendable {
  package let peer: PeerRef
  /// The Wi-Fi connection that the user would lose meanwhile.
  package let displaced: String?
  package let isByHand: Bool

  /// Safe to print.
  package var sentence: String {
    let opening =
      isByHand
      ? "\(peer.label) asks for a direct Wi-Fi network."
      : "Direct Wi-Fi would speed up the transfer with \(peer.label)."
    let until = isByHand ? "until one of you ends it" : "until a minute after it is done"
    return opening + (displaced.map { " You would be off \"\($0.printable)\", and its Internet, \(until)." } ?? "")
  }
}
