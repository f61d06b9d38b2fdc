internal import Earshot
import Foundation

/// A local peer's node for one service type.
final class Station: Sendable {
  let node: Node
  let browser: SharedBrowser
  let advertiser: SharedAdvertiser
  let goodbyes: Goodbyes = Goodbyes()

  /// Bluetooth's daemon may take some seconds to answer.
  private static let startTimeout: Duration = .seconds(10)

  init(node: Node, callbacks: CallbackQueue) {
    self.node = node
    browser = SharedBrowser(node: node, callbacks: callbacks)
    advertiser = SharedAdvertiser(node: node, callbacks: callbacks)
  }

  func waitUntilUp() async throws { try await node.waitUntilUp(timeout: Self.startTimeout) }

  /// Keeps the subscription, and reports it if no transport comes up while that runs.
  func checkingTransports(for subscription: Subscription, onFailure: @escaping @Sendable (any Error) -> Void)
    -> Subscription
  {
    let check = Task {
      do { try await waitUntilUp() } catch { if !Task.isCancelled { onFailure(error) } }
    }
    return Subscription { withExtendedLifetime(subscription) { check.cancel() } }
  }
}
