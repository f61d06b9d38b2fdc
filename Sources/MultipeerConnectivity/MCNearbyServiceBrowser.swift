internal import Earshot
import Foundation

/// Finds the peers that advertise a service type, and invites them.
open class MCNearbyServiceBrowser: NSObject, @unchecked Sendable {
  /// The local peer.
  public let myPeerID: MCPeerID
  /// What it looks for: 1 to 15 of a-z, 0-9 and hyphen.
  public let serviceType: String

  private let local: LocalPeer
  private let weakDelegate: Weak<any MCNearbyServiceBrowserDelegate> = Weak()
  /// Nil unless it is browsing.
  private var subscription: Subscription?
  /// Changes at each stop, so that news which is still queued then is left out.
  private var run: Int = 0

  /// Creates a browser that is not started yet.
  public init(peer myPeerID: MCPeerID, serviceType: String) {
    (self.myPeerID, self.serviceType, local) = (myPeerID, serviceType, LocalPeer.of(myPeerID))
  }

  /// A placeholder, for a property that is set later. It cannot start.
  public override convenience init() { self.init(peer: MCPeerID(), serviceType: "") }

  /// Is called on a private queue, and is not retained.
  open var delegate: (any MCNearbyServiceBrowserDelegate)? {
    get { weakDelegate.value }
    set { weakDelegate.value = newValue }
  }

  /// Reports every advertiser in reach, and from then on who comes and goes, until it is stopped or let go.
  open func startBrowsingForPeers() {
    synchronized {
      guard subscription == nil else { return }
      let tell: @Sendable (any Error) -> Void = { [weak self] error in
        self?.tell { $0.browser($1, didNotStartBrowsingForPeers: MCError(wrapping: error)) }
      }
      do {
        let station = try local.station(for: serviceType)
        let sightings = try station.browser.subscribe { [weak self] peer, info in self?.report(peer, info) }
        subscription = station.checkingTransports(for: sightings, onFailure: tell)
      } catch {
        tell(error)
      }
    }
  }

  /// Stops looking. Sessions go on, and it can be started again.
  open func stopBrowsingForPeers() { synchronized { (subscription, run) = (nil, run + 1) } }

  /// Invites a peer. The session's delegate hears `connected`, or `notConnected` if it declines or does not answer.
  /// Nothing happens if the peer is in the session already, or has been invited to it.
  /// - Parameters:
  ///   - peerID: Whom to invite. It may be inviting us at the same time.
  ///   - session: A session of the same local peer.
  ///   - context: For the peer's app; at most 16 KiB.
  ///   - timeout: In seconds, up to an hour. Zero or less stands for 30.
  open func invitePeer(_ peerID: MCPeerID, to session: MCSession, withContext context: Data?, timeout: TimeInterval) {
    let timeout: Duration = .seconds(timeout > 0 ? min(timeout, 3600) : 30)
    session.admissions.invite(peerID, context: context ?? Data(), timeout: timeout) {
      try local.station(for: serviceType)
    }
  }

  private func report(_ peer: MCPeerID, _ info: [String: String]?) {
    tell { [run] delegate, browser in
      guard synchronized({ browser.run }) == run else { return }
      guard let info else { return delegate.browser(browser, lostPeer: peer) }
      delegate.browser(browser, foundPeer: peer, withDiscoveryInfo: info.isEmpty ? nil : info)
    }
  }

  private func tell(_ call: @escaping (any MCNearbyServiceBrowserDelegate, MCNearbyServiceBrowser) -> Void) {
    local.callbacks.post { [weak self] in if let self, let delegate { call(delegate, self) } }
  }
}

/// Hears who comes and goes.
public protocol MCNearbyServiceBrowserDelegate: NSObjectProtocol {
  /// An advertiser is in reach. One that changes its discovery info is lost, and found again.
  func browser(_ browser: MCNearbyServiceBrowser, foundPeer peerID: MCPeerID, withDiscoveryInfo info: [String: String]?)

  /// It went out of reach, or stopped advertising. It may still be connected to a session.
  func browser(_ browser: MCNearbyServiceBrowser, lostPeer peerID: MCPeerID)

  /// Optional. An argument was wrong, or no transport works. After `unavailable` it begins by itself once one does.
  func browser(_ browser: MCNearbyServiceBrowser, didNotStartBrowsingForPeers error: any Error)
}

extension MCNearbyServiceBrowserDelegate {
  /// Writes the cause to standard error.
  public func browser(_ browser: MCNearbyServiceBrowser, didNotStartBrowsingForPeers error: any Error) {
    warn("browsing did not start: \(error)")
  }
}
