import EarshotCore
import EarshotTransport

/// Makes a Wi-Fi network with members that are reached only over Bluetooth, when much has to be sent to them.
///
/// The data starts on Bluetooth and moves over by itself. After a minute of idleness the network goes, and the earlier
/// Wi-Fi comes back. A node without one of these never touches its Wi-Fi. A node can have only one.
public final class DirectWiFi: Sendable {
  /// The status after each change. Answer its `questions`: one that is left for two minutes counts as a no.
  public let events: Events<DirectWiFiStatus>

  private let node: Node
  private let runner: RadioRunner

  package init(_ node: Node, policy: DirectWiFiPolicy, radio: any WiFiRadio) throws(EarshotError) {
    let runner = RadioRunner(radio)
    (self.node, self.runner, events) = (node, runner, runner.statuses.events(keeping: node))
    try node.driver.perform { state throws(EarshotError) in
      guard state.router.radio == nil else { throw EarshotError(.busy, "the node has a DirectWiFi already; keep that") }
      (state.router.radio, state.engine.settings.directWiFi) = (runner, policy)
    }
  }

  /// Setting it to `never` ends any network.
  public var policy: DirectWiFiPolicy {
    get { node.driver.inspect { $0.engine.settings.directWiFi } }
    set { node.driver.perform { $0.engine.settings.directWiFi = newValue } }
  }

  /// How things stand. `Node.links()` says why an attempt has failed.
  public var status: DirectWiFiStatus { node.driver.inspect { $0.engine.directWiFiStatus } }

  /// Makes a network with a member now, and returns when there is a link over it. That counts as this side's yes, and
  /// the network lasts until one side ends it or goes. Cancelling the task calls it off.
  /// Throws `notConnected`, `declined`, `refused`, `timedOut` or `unavailable`.
  public func connect(to peer: PeerID) async throws {
    try node.driver.perform { try $0.engine.requestDirectWiFi(with: peer) }
    do {
      // The engine has a limit for each step.
      _ = try await node.driver.wait(atMost: .seconds(3600)) { try $0.engine.directWiFiOutcome(with: peer)?.get() }
    } catch is CancellationError {
      node.driver.perform { $0.engine.endDirectWiFi(with: peer) }
      throw CancellationError()
    }
  }

  /// Gives the user's answer about a peer. Returns whether that question was still open.
  @discardableResult
  public func answer(_ peer: PeerID, isYes: Bool) -> Bool {
    node.driver.perform { $0.engine.answerDirectWiFi(with: peer, isYes: isYes) }
  }

  /// Leaves the network and calls off any attempt. What is being sent carries on over Bluetooth.
  public func disconnect() async {
    node.driver.perform { $0.engine.endDirectWiFi(with: nil) }
    await runner.settle()
  }
}
