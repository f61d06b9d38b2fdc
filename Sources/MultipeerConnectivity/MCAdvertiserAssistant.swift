internal import Earshot
import Foundation

/// Advertises, and asks the person at the terminal about each invitation.
open class MCAdvertiserAssistant: NSObject, @unchecked Sendable {
  /// Where accepted peers go.
  public let session: MCSession
  /// What browsers learn beside the name.
  public let discoveryInfo: [String: String]?
  /// What it offers.
  public let serviceType: String

  private let advertiser: MCNearbyServiceAdvertiser
  private let receptionist: Receptionist = Receptionist()
  private let weakDelegate: Weak<any MCAdvertiserAssistantDelegate> = Weak()

  /// Creates an assistant that is not started yet.
  public init(serviceType: String, discoveryInfo info: [String: String]?, session: MCSession) {
    (self.session, discoveryInfo, self.serviceType) = (session, info, serviceType)
    advertiser = MCNearbyServiceAdvertiser(peer: session.myPeerID, discoveryInfo: info, serviceType: serviceType)
    super.init()
    (advertiser.delegate, receptionist.assistant) = (receptionist, self)
  }

  /// Is called on a private queue, and is not retained.
  open var delegate: (any MCAdvertiserAssistantDelegate)? {
    get { weakDelegate.value }
    set { weakDelegate.value = newValue }
  }

  /// Becomes visible.
  open func start() { advertiser.startAdvertisingPeer() }

  /// Hides.
  open func stop() { advertiser.stopAdvertisingPeer() }

  /// Linux only. Asks on the controlling terminal, and says no without one or after 30 s. Override it to ask in
  /// another way. It may block, and is called for one invitation at a time.
  open func shouldAccept(_ peerID: MCPeerID) -> Bool {
    let name = peerID.displayName.printable
    guard let terminal = FileHandle(forUpdatingAtPath: "/dev/tty"), tcgetpgrp(terminal.fileDescriptor) == getpgrp()
    else {
      warn("the invitation of \(name) is declined, since there is no terminal to ask on; override shouldAccept")
      return false
    }
    // What was typed before the question is no answer to it.
    tcflush(terminal.fileDescriptor, TCIFLUSH)
    try? terminal.write(contentsOf: Data("\n\"\(name)\" wants to connect. Accept? [y/N] ".utf8))
    var wait = pollfd(fd: terminal.fileDescriptor, events: Int16(POLLIN), revents: 0)
    guard poll(&wait, 1, 30_000) == 1 else {
      try? terminal.write(contentsOf: Data("no answer, so declined\n".utf8))
      return false
    }
    let answer = String(decoding: terminal.availableData, as: UTF8.self)
    return ["y", "yes"].contains(answer.trimmingCharacters(in: .whitespacesAndNewlines).lowercased())
  }
}

/// Keeps the advertiser's delegate methods out of the assistant's public interface.
private final class Receptionist: NSObject, MCNearbyServiceAdvertiserDelegate {
  weak var assistant: MCAdvertiserAssistant?
  private let questions: CallbackQueue = CallbackQueue()

  func advertiser(
    _ advertiser: MCNearbyServiceAdvertiser, didReceiveInvitationFromPeer peerID: MCPeerID, withContext context: Data?,
    invitationHandler: @escaping (Bool, MCSession?) -> Void
  ) {
    let lapse = ContinuousClock.now + .seconds(30)
    questions.post { [weak assistant] in
      guard let assistant, .now < lapse else { return invitationHandler(false, nil) }
      assistant.delegate?.advertiserAssistantWillPresentInvitation(assistant)
      let isAccepted = assistant.shouldAccept(peerID)
      assistant.delegate?.advertiserAssistantDidDismissInvitation(assistant)
      invitationHandler(isAccepted, assistant.session)
    }
  }
}

/// Hears when the assistant asks its question, so that the app can leave the terminal alone meanwhile.
public protocol MCAdvertiserAssistantDelegate: NSObjectProtocol {
  /// Optional. The question is about to be asked.
  func advertiserAssistantWillPresentInvitation(_ advertiserAssistant: MCAdvertiserAssistant)

  /// Optional. The question is over.
  func advertiserAssistantDidDismissInvitation(_ advertiserAssistant: MCAdvertiserAssistant)
}

extension MCAdvertiserAssistantDelegate {
  /// Does nothing.
  public func advertiserAssistantWillPresentInvitation(_ advertiserAssistant: MCAdvertiserAssistant) {}

  /// Does nothing.
  public func advertiserAssistantDidDismissInvitation(_ advertiserAssistant: MCAdvertiserAssistant) {}
}
