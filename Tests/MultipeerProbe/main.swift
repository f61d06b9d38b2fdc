// An app for Apple's API in Swift 5 mode, with no run loop: MultipeerProbe wait|call NAME.
// One waits behind an MCAdvertiserAssistant. The other invites whom it finds, and sends a stream and a resource.
// Each keeps its MCPeerID in NAME.id, and prints the hash and the archive's checksum of every ID that it meets.
import MultipeerConnectivity.MCPeerID

func say(_ line: String) { FileHandle.standardOutput.write(Data("\(line)\n".utf8)) }

func archive(_ peer: MCPeerID) -> Data {
  (try? NSKeyedArchiver.archivedData(withRootObject: peer, requiringSecureCoding: true)) ?? Data()
}

func describe(_ peer: MCPeerID) {
  let checksum = archive(peer).reduce(UInt64(0)) { $0 &* 31 &+ UInt64($1) }
  say("id of \(peer.displayName): \(peer.hashValue) \(checksum)")
}

class Probe: NSObject, MCSessionDelegate, MCNearbyServiceBrowserDelegate, StreamDelegate {
  let session: MCSession
  let file: URL
  lazy var assistant = MCAdvertiserAssistant(serviceType: "probe", discoveryInfo: nil, session: session)
  lazy var browser = MCNearbyServiceBrowser(peer: session.myPeerID, serviceType: "probe")
  var streamed = Data()

  init(name: String) throws {
    file = URL(fileURLWithPath: "\(name).id")
    let stored = try? NSKeyedUnarchiver.unarchivedObject(ofClass: MCPeerID.self, from: Data(contentsOf: file))
    session = MCSession(peer: stored ?? MCPeerID(displayName: name))
    try archive(session.myPeerID).write(to: file)
    super.init()
    session.delegate = self
    describe(session.myPeerID)
  }

  func browser(_ browser: MCNearbyServiceBrowser, foundPeer peerID: MCPeerID, withDiscoveryInfo info: [String: String]?)
  {
    browser.invitePeer(peerID, to: session, withContext: nil, timeout: 30)
  }

  func browser(_ browser: MCNearbyServiceBrowser, lostPeer peerID: MCPeerID) {}

  func session(_ session: MCSession, peer peerID: MCPeerID, didChange state: MCSessionState) {
    say("\(peerID.displayName) is \(state)")
    guard state == .connected else { return }
    describe(peerID)
    let stream = try? session.startStream(withName: "greeting", toPeer: peerID)
    stream?.open()
    _ = stream?.write("hello", maxLength: 5)
    stream?.close()
    session.sendResource(at: file, withName: "my ID", toPeer: peerID) { error in
      say("\(self.file.lastPathComponent): \(error?.localizedDescription ?? "sent")")
    }
  }

  func session(_ session: MCSession, didReceive data: Data, fromPeer peerID: MCPeerID) {}

  func session(
    _ session: MCSession, didReceive stream: InputStream, withName streamName: String, fromPeer peerID: MCPeerID
  ) {
    stream.delegate = self
    stream.schedule(in: .main, forMode: .default)
    stream.open()
  }

  func stream(_ stream: Stream, handle event: Stream.Event) {
    var byte: UInt8 = 0
    if event == .hasBytesAvailable, (stream as? InputStream)?.read(&byte, maxLength: 1) == 1 { streamed.append(byte) }
    if event == .endEncountered { say("streamed: \(String(decoding: streamed, as: UTF8.self))") }
  }

  func session(
    _ session: MCSession, didStartReceivingResourceWithName resourceName: String, fromPeer peerID: MCPeerID,
    with progress: Progress
  ) {}

  func session(
    _ session: MCSession, didFinishReceivingResourceWithName resourceName: String, fromPeer peerID: MCPeerID,
    at localURL: URL?, withError error: Error?
  ) {
    let sent = try? localURL.flatMap {
      try NSKeyedUnarchiver.unarchivedObject(ofClass: MCPeerID.self, from: Data(contentsOf: $0))
    }
    say("\(resourceName) is \(sent == peerID ? "the sender's" : "wrong")")
  }
}

let probe = try Probe(name: CommandLine.arguments[2])
if CommandLine.arguments[1] == "wait" {
  probe.assistant.start()
} else {
  probe.browser.delegate = probe
  probe.browser.startBrowsingForPeers()
}
dispatchMain()
