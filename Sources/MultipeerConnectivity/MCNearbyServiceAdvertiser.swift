internal import Earshot
import Foundation

/// Makes the local peer visible to browsers, and receives their invitations.
open class MCNearbyServiceAdvertiser: NSObject, @unchecked Sendable {
  /// The local peer.
  public let myPeerID: MCPeerID
  /// What browsers learn beside the name: at most 128 pairs and 4 KiB.
  public let discoveryInfo: [String: String]?
  /// What it offers: 1 to 15 of a-z, 0-9 and hyphen.
  public let serviceType: String

  private let local: LocalPeer
  private let weakDelegate: Weak<any MCNearbyServiceAdvertiserDelegate> = Weak()
  /// Nil unless it is advertising.
  private var subscription: Subscription?

  /// Creates an advertiser that is not started yet.
  public init(peer myPeerID: MCPeerID, discoveryInfo info: [String: String]?, serviceType: String) {
    (self.myPeerID, discoveryInfo, self.serviceType, local) = (myPeerID, info, serviceType, LocalPeer.of(myPeerID))
  }

  /// A placeholder, for a property that is set later. It cannot start.
  public override convenience init() { self.init(peer: MCPeerID(), discoveryInfo: nil, serviceType: "") }

  /// Is called on a private queue, and is not retained.
  open var delegate: (any MCNearbyServiceAdvertiserDelegate)? {
    get { weakDelegate.value }
    set { weakDelegate.value = newValue }
  }

  /// Becomes visible, until it is stopped or let go. Of several with one peer and type, the last to start is heard.
  open func startAdvertisingPeer() {
    synchronized {
      guard subscription == nil else { return }
      let tell: @Sendable (any Error) -> Void = { [weak self, callbacks = local.callbacks] error in
        callbacks.post {
          if let self { self.delegate?.advertiser(self, didNotStartAdvertisingPeer: MCError(wrapping: error)) }
        }
      }
      do {
        let station = try local.station(for: serviceType)
        let invitations = try station.advertiser.subscribe(info: discoveryInfo ?? [:]) { [weak self] invitation in
          self?.present(invitation, at: station)
        }
        subscription = station.checkingTransports(for: invitations, onFailure: tell)
      } catch {
        tell(error)
      }
    }
  }

  /// Hides. Sessions go on, and an invitation that has come can still be accepted.
  open func stopAdvertisingPeer() { synchronized { subscription = nil } }

  private func present(_ invitation: Invitation, at station: Station) {
    // Apps look the inviter up among the peers that they have found.
    station.browser.refresh(invitation.peer.id)
    local.callbacks.post { [weak self] in
      guard let self, let delegate else { return invitation.declineUnseen() }
      let context = invitation.context.isEmpty ? nil : Data(invitation.context)
      delegate.advertiser(self, didReceiveInvitationFromPeer: MCPeerID(invitation.peer), withContext: context) {
        isAccepted, session in
        guard isAccepted, let session else {
          station.advertiser.noteAnswer(to: invitation)
          if isAccepted { warn("an invitation is declined, since it was accepted without a session") }
          return invitation.decline()
        }
        session.admissions.accept(invitation, at: station)
      }
    }
  }
}

/// Answers invitations.
public protocol MCNearbyServiceAdvertiserDelegate: NSObjectProtocol {
  /// A peer invites us. Call the handler once, now or later and on any thread, with the session to admit it to.
  func advertiser(
    _ advertiser: MCNearbyServiceAdvertiser, didReceiveInvitationFromPeer peerID: MCPeerID, withContext context: Data?,
    invitationHandler: @escaping (Bool, MCSession?) -> Void)

  /// Optional. An argument was wrong, or no transport works. After `unavailable` it begins by itself once one does.
  func advertiser(_ advertiser: MCNearbyServiceAdvertiser, didNotStartAdvertisingPeer error: any Error)
}

extension MCNearbyServiceAdvertiserDelegate {
  /// Writes the cause to standard error.
  public func advertiser(_ advertiser: MCNearbyServiceAdvertiser, didNotStartAdvertisingPeer error: any Error) {
    warn("advertising did not start: \(error)")
  }
}
