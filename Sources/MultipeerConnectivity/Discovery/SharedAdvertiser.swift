internal import Earshot
import Foundation

/// A node takes one advertiser, and Apple's API any number. This runs the one for whichever of them started last.
final class SharedAdvertiser: @unchecked Sendable {
  private struct Listener {
    let ticket: UUID = UUID()
    let info: [String: String]
    let present: (Invitation) -> Void
  }

  private let node: Node
  private let callbacks: CallbackQueue
  private var listeners: [Listener] = []
  private var run: Subscription?
  /// Those that are still open. A peer has at most one.
  private var unanswered: [PeerID: Invitation] = [:]

  init(node: Node, callbacks: CallbackQueue) { (self.node, self.callbacks) = (node, callbacks) }

  func subscribe(info: [String: String], present: @escaping (Invitation) -> Void) throws -> Subscription {
    try synchronized {
      let listener = Listener(info: info, present: present)
      listeners.append(listener)
      let subscription = Subscription { [ticket = listener.ticket] in self.unsubscribe(ticket) }
      try restart()
      return subscription
    }
  }

  /// Takes the peer's invitation, if the app has not answered it.
  func takeUnanswered(from peer: PeerID) -> Invitation? { synchronized { unanswered.removeValue(forKey: peer) } }

  /// Notes that the app answers it, and returns whether it was still waiting for that.
  @discardableResult
  func noteAnswer(to invitation: Invitation) -> Bool {
    synchronized { unanswered[invitation.peer.id] === invitation && takeUnanswered(from: invitation.peer.id) != nil }
  }

  private func unsubscribe(_ ticket: UUID) {
    synchronized {
      let wasHeard = listeners.last?.ticket == ticket
      listeners.removeAll { $0.ticket == ticket }
      // The one before it has started once, so it starts again.
      if wasHeard { try? restart() }
    }
  }

  private func restart() throws {
    run = nil
    guard let info = listeners.last?.info else { return }
    let advertiser = Advertiser(node, discoveryInfo: info)
    try advertiser.start()
    let reading = Task {
      for await invitation in advertiser.invitations {
        present(invitation)
        await callbacks.drain()
      }
    }
    run = Subscription {
      reading.cancel()
      advertiser.stop()
    }
  }

  private func present(_ invitation: Invitation) {
    synchronized {
      guard let listener = listeners.last else { return invitation.declineUnseen() }
      unanswered[invitation.peer.id] = invitation
      listener.present(invitation)
    }
    Task {
      _ = await invitation.outcome()
      noteAnswer(to: invitation)
    }
  }
}
