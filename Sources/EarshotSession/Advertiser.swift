import EarshotCore
import EarshotTransport

/// Makes the local peer visible to browsers, and receives their invitations.
///
/// One that is let go while it runs leaves the node visible, until another advertiser is started or stopped.
public final class Advertiser: Sendable {
  /// What browsers learn beside the name, on every kind of link.
  public let discoveryInfo: [String: String]

  private let node: Node
  private let mailbox = Mailbox<Invitation>()

  /// Creates an advertiser that is not started yet.
  public init(_ node: Node, discoveryInfo: [String: String] = [:]) {
    (self.node, self.discoveryInfo) = (node, discoveryInfo)
  }

  /// Invitations as they come. One that is never answered times out.
  public var invitations: Events<Invitation> { mailbox.events(keeping: self) }

  /// Becomes visible, and starts the node. Throws `invalidArgument` if the discovery info is over its limits,
  /// `busy` if the node has another advertiser running, and `closed` if the node has stopped.
  public func start() throws {
    guard Profile.fits(discoveryInfo) else {
      throw EarshotError(
        .invalidArgument,
        "discovery info may have \(Limits.discoveryInfoPairs) pairs and \(Limits.discoveryInfoBytes) bytes at most")
    }
    try node.driver.perform { state in
      try state.checkRunning()
      guard state.engine.settings.discoveryInfo == nil || isInCharge(state) else {
        throw EarshotError(.busy, "the node has another advertiser running; stop that one first")
      }
      state.router.invitations = mailbox
      state.engine.settings.discoveryInfo = discoveryInfo
    }
    node.start()
    node.transportSet.refreshPresence()
  }

  /// Hides: no adverts, and strangers are turned away. Sessions go on, and it can be started again.
  public func stop() {
    node.driver.perform { if isInCharge($0) { $0.engine.settings.discoveryInfo = nil } }
    node.transportSet.refreshPresence()
  }

  private func isInCharge(_ state: Driver.State) -> Bool { (state.router.invitations ?? mailbox) === mailbox }
}
