import EarshotTesting
import Synchronization
import Testing

@testable import MultipeerConnectivity

struct Timeout: Error { let what: String }

func eventually(_ what: @autoclosure () -> String, _ isTrue: () -> Bool) async throws {
  let deadline = ContinuousClock.now + .seconds(20)
  while !isTrue() {
    guard .now < deadline else { throw Timeout(what: what()) }
    try await Task.sleep(for: .milliseconds(5))
  }
}

func noise(_ count: Int) -> Data {
  let block = Data((0..<251).map { UInt8($0) })
  var data = Data()
  while data.count < count { data += data.isEmpty ? block : data }
  return data.prefix(count)
}

/// All three delegates on a memory network, noting what they hear.
final class App: NSObject, MCSessionDelegate, MCNearbyServiceAdvertiserDelegate, MCNearbyServiceBrowserDelegate,
  @unchecked Sendable
{
  struct Record {
    var log: [String] = []
    var found: [MCPeerID: [String: String]?] = [:]
    var data: [Data] = []
    var contexts: [Data?] = []
    var certificates: [Data] = []
    var errors: [any Error] = []
    var progress: [Progress] = []
    var resources: [(name: String, url: URL?, error: (any Error)?)] = []
  }

  let peer: MCPeerID
  let session: MCSession
  let advertiser: MCNearbyServiceAdvertiser
  let browser: MCNearbyServiceBrowser
  /// Nil leaves invitations unanswered.
  var accepts: Bool? = true
  var invitesOnSight = false
  /// Nil leaves it to `answerCertificate`.
  var trusts: (MCPeerID) -> Bool? = { _ in true }
  var answerCertificate: (Bool) -> Void = { _ in }
  var onData: () -> Void = {}
  var onStream: (InputStream) -> Void = { _ in }
  var onResource: (Progress) -> Void = { _ in }
  var onAnswer: () -> Void = {}
  private let noted = Mutex(Record())

  init(_ name: String, on network: MemoryNetwork, info: [String: String]? = nil, type: String = "test") {
    peer = MCPeerID(displayName: name)
    peer.local?.makeTransports = { [network.transport()] }
    session = MCSession(peer: peer)
    advertiser = MCNearbyServiceAdvertiser(peer: peer, discoveryInfo: info, serviceType: type)
    browser = MCNearbyServiceBrowser(peer: peer, serviceType: type)
    super.init()
    (session.delegate, advertiser.delegate, browser.delegate) = (self, self, self)
  }

  static func pair(on network: MemoryNetwork = MemoryNetwork()) async throws -> (App, App) {
    let (ada, bob) = (App("ada", on: network), App("bob", on: network))
    try await ada.invite(bob)
    try await ada.waitUntilConnected(to: bob)
    return (ada, bob)
  }

  var record: Record { noted.withLock { $0 } }

  func start() {
    browser.startBrowsingForPeers()
    advertiser.startAdvertisingPeer()
  }

  func invite(_ other: App, context: Data? = nil, timeout: TimeInterval = 0) async throws {
    other.advertiser.startAdvertisingPeer()
    browser.startBrowsingForPeers()
    try await eventually("found") { record.found[other.peer] != nil }
    browser.invitePeer(other.peer, to: session, withContext: context, timeout: timeout)
  }

  func hears(_ line: String, times: Int = 1) async throws {
    try await eventually("\(line) in \(record.log)") { record.log.filter { $0 == line }.count >= times }
  }

  func waitUntilConnected(to other: App, times: Int = 1) async throws {
    try await hears("\(other.peer.displayName) connected", times: times)
    try await other.hears("\(peer.displayName) connected", times: times)
  }

  private func note(_ line: String, _ change: (inout Record) -> Void = { _ in }) {
    noted.withLock {
      change(&$0)
      $0.log.append(line)
    }
  }

  func browser(_ browser: MCNearbyServiceBrowser, foundPeer peerID: MCPeerID, withDiscoveryInfo info: [String: String]?)
  {
    note("found \(peerID.displayName)") { $0.found[peerID] = info }
    if invitesOnSight { browser.invitePeer(peerID, to: session, withContext: nil, timeout: 10) }
  }

  func browser(_ browser: MCNearbyServiceBrowser, lostPeer peerID: MCPeerID) {
    note("lost \(peerID.displayName)") { $0.found.removeValue(forKey: peerID) }
  }

  func browser(_ browser: MCNearbyServiceBrowser, didNotStartBrowsingForPeers error: any Error) {
    note("not browsing") { $0.errors.append(error) }
  }

  func advertiser(_ advertiser: MCNearbyServiceAdvertiser, didNotStartAdvertisingPeer error: any Error) {
    note("not advertising") { $0.errors.append(error) }
  }

  func advertiser(
    _ advertiser: MCNearbyServiceAdvertiser, didReceiveInvitationFromPeer peerID: MCPeerID, withContext context: Data?,
    invitationHandler: @escaping (Bool, MCSession?) -> Void
  ) {
    note("invited by \(peerID.displayName)") { $0.contexts.append(context) }
    if let accepts { invitationHandler(accepts, session) }
    onAnswer()
  }

  func session(_ session: MCSession, peer peerID: MCPeerID, didChange state: MCSessionState) {
    note("\(peerID.displayName) \(state)")
  }

  func session(
    _ session: MCSession, didReceiveCertificate certificate: [Any]?, fromPeer peerID: MCPeerID,
    certificateHandler: @escaping (Bool) -> Void
  ) {
    let trusts = trusts
    answerCertificate = certificateHandler
    note("certificate of \(peerID.displayName)") { $0.certificates += certificate as? [Data] ?? [] }
    trusts(peerID).map(certificateHandler)
  }

  func session(_ session: MCSession, didReceive data: Data, fromPeer peerID: MCPeerID) {
    let onData = onData
    note("data") { $0.data.append(data) }
    onData()
  }

  func session(
    _ session: MCSession, didReceive stream: InputStream, withName streamName: String, fromPeer peerID: MCPeerID
  ) {
    note("stream \(streamName)")
    onStream(stream)
  }

  func session(
    _ session: MCSession, didStartReceivingResourceWithName resourceName: String, fromPeer peerID: MCPeerID,
    with progress: Progress
  ) {
    note("resource") { $0.progress.append(progress) }
    onResource(progress)
  }

  func session(
    _ session: MCSession, didFinishReceivingResourceWithName resourceName: String, fromPeer peerID: MCPeerID,
    at localURL: URL?, withError error: (any Error)?
  ) {
    note("resource ended") { $0.resources.append((resourceName, localURL, error)) }
  }
}

func code(of error: (any Error)?) -> MCError.Code? { (error as? MCError)?.code }

func code(thrownBy body: () throws -> Void) -> MCError.Code? {
  do { try body() } catch { return code(of: error) }
  return nil
}
