import MultipeerConnectivity

/// A chat in the shape that most apps for Apple's framework have: one class is all three delegates.
/// Its state belongs to the main queue, where each callback hands its news.
@MainActor
final class ChatManager: NSObject {
  private static let serviceType: String = "classic-chat"

  private let session: MCSession
  private let advertiser: MCNearbyServiceAdvertiser
  private let browser: MCNearbyServiceBrowser
  private var foundPeers: [MCPeerID] = []
  private var invitations: [(peer: MCPeerID, answer: (Bool, MCSession?) -> Void)] = []

  var isVisible: Bool = true {
    didSet {
      if isVisible { advertiser.startAdvertisingPeer() } else { advertiser.stopAdvertisingPeer() }
      say(isVisible ? "* you are visible" : "* you are hidden")
    }
  }

  init(name: String) {
    let peer = MCPeerID(displayName: name)
    session = MCSession(peer: peer, securityIdentity: nil, encryptionPreference: .required)
    advertiser = MCNearbyServiceAdvertiser(peer: peer, discoveryInfo: nil, serviceType: Self.serviceType)
    browser = MCNearbyServiceBrowser(peer: peer, serviceType: Self.serviceType)
    super.init()
    session.delegate = self
    advertiser.delegate = self
    browser.delegate = self
    advertiser.startAdvertisingPeer()
    browser.startBrowsingForPeers()
  }

  func listPeers() {
    if foundPeers.isEmpty { say("* nobody is nearby") }
    for (index, peer) in foundPeers.enumerated() {
      say("* \(index + 1): \(peer.displayName)\(session.connectedPeers.contains(peer) ? ", in the chat" : "")")
    }
  }

  /// Takes a name, or a number from the list.
  func invite(_ choice: String) {
    let matches = foundPeers.enumerated().filter { $1.displayName == choice || "\($0 + 1)" == choice }
    guard matches.count == 1, let peer = matches.first?.element else {
      return say("* that names \(matches.count) peers; use a number from /peers")
    }
    browser.invitePeer(peer, to: session, withContext: nil, timeout: 60)
    say("* waiting for \(peer.displayName)")
  }

  func answerInvitation(accept: Bool) {
    guard !invitations.isEmpty else { return say("* nobody has invited you") }
    invitations.removeFirst().answer(accept, session)
    askAboutInvitation()
  }

  func send(_ text: String) {
    guard !session.connectedPeers.isEmpty else { return say("* not sent: /invite somebody first") }
    do {
      try session.send(Data(text.utf8), toPeers: session.connectedPeers, with: .reliable)
    } catch {
      say("* not sent: \(error.localizedDescription)")
    }
  }

  func endChat() { session.disconnect() }

  private func askAboutInvitation() {
    if let first = invitations.first { say("* \(first.peer.displayName) wants to chat: /accept or /decline") }
  }
}

extension ChatManager: MCNearbyServiceBrowserDelegate {
  nonisolated func browser(
    _ browser: MCNearbyServiceBrowser, foundPeer peerID: MCPeerID, withDiscoveryInfo info: [String: String]?
  ) {
    DispatchQueue.main.async {
      self.foundPeers.append(peerID)
      say("* found \(peerID.displayName)")
    }
  }

  nonisolated func browser(_ browser: MCNearbyServiceBrowser, lostPeer peerID: MCPeerID) {
    DispatchQueue.main.async {
      self.foundPeers.removeAll { $0 == peerID }
      say("* lost \(peerID.displayName)")
    }
  }
}

extension ChatManager: MCNearbyServiceAdvertiserDelegate {
  nonisolated func advertiser(
    _ advertiser: MCNearbyServiceAdvertiser, didReceiveInvitationFromPeer peerID: MCPeerID, withContext context: Data?,
    invitationHandler: @escaping (Bool, MCSession?) -> Void
  ) {
    // The handler may be called on any thread, although its type does not say so.
    nonisolated(unsafe) let answer = invitationHandler
    DispatchQueue.main.async {
      self.invitations.removeAll { $0.peer == peerID }
      self.invitations.append((peerID, answer))
      if self.invitations.count == 1 { self.askAboutInvitation() }
    }
  }
}

extension ChatManager: MCSessionDelegate {
  nonisolated func session(_ session: MCSession, peer peerID: MCPeerID, didChange state: MCSessionState) {
    switch state {
    case .connecting: say("* \(peerID.displayName) is connecting")
    case .connected: say("* \(peerID.displayName) is connected")
    case .notConnected: say("* \(peerID.displayName) is not connected")
    @unknown default: break
    }
  }

  nonisolated func session(_ session: MCSession, didReceive data: Data, fromPeer peerID: MCPeerID) {
    say("<\(peerID.displayName)> \(String(decoding: data, as: UTF8.self))")
  }

  nonisolated func session(
    _ session: MCSession, didReceive stream: InputStream, withName streamName: String, fromPeer peerID: MCPeerID
  ) {}

  nonisolated func session(
    _ session: MCSession, didStartReceivingResourceWithName resourceName: String, fromPeer peerID: MCPeerID,
    with progress: Progress
  ) {
    progress.cancel()
  }

  nonisolated func session(
    _ session: MCSession, didFinishReceivingResourceWithName resourceName: String, fromPeer peerID: MCPeerID,
    at localURL: URL?, withError error: (any Error)?
  ) {}
}

/// Names and messages come from peers, so their control characters are kept from the terminal.
func say(_ line: String) {
  let scalars = line.unicodeScalars.map { $0.properties.generalCategory == .control ? "\u{FFFD}" : String($0) }
  FileHandle.standardOutput.write(Data((scalars.joined() + "\n").utf8))
}
