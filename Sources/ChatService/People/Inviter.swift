import ChatControl
import ChatStore
import Earshot
import EarshotLinux

/// Our own invitations: finds the peer, has the code confirmed, and stores the new contact.
@MainActor
final class Inviter {
  private static let redialPause: Duration = .milliseconds(500)
  private let browser: Browser
  private let session: Session
  private let directory: Directory
  private let contacts: Contacts
  private let presence: Presence
  private let finished: Signal = Signal()
  /// Whether each invitation under way has shown its code.
  private var underWay: [PeerID: Bool] = [:]

  init(browser: Browser, session: Session, directory: Directory, contacts: Contacts, presence: Presence) {
    self.browser = browser
    self.session = session
    self.directory = directory
    self.contacts = contacts
    self.presence = presence
  }

  func invite(
    _ name: String, note: String, timeout: Duration, for caller: any Caller, whyNotFound: () -> String
  ) async throws -> Reply {
    guard note.utf8.count <= Control.noteBytes else {
      throw Failure(.usage, "a note may have at most \(Control.noteBytes) bytes; shorten it")
    }
    let deadline = Reactor.shared.now + timeout
    guard let peer = try await presence.find(name, within: timeout) else {
      throw Failure(.timedOut, "nobody called \"\(name)\" was found. \(whyNotFound())")
    }
    if let code = directory.contact(peer.id)?.code { return .paired(directory.ref(peer.id), code: code) }
    let ref = directory.ref(peer.id, calling: try? DisplayName(peer.name))
    guard underWay[peer.id] == nil else {
      throw Failure(.failed, "\(ref.label) is being invited already; wait for that invitation to end")
    }
    underWay[peer.id] = false
    defer {
      // An invitation can fail, or the disk be full, after the session has admitted the peer.
      if directory.contact(peer.id) == nil { session.remove(peer.id) }
      underWay[peer.id] = nil
      finished.notify()
    }
    let code: String
    do {
      code = try await pair(with: peer.id, as: ref, note: note, until: deadline, for: caller)
    } catch let error as EarshotError {
      throw Self.failure(for: error, inviting: ref.label)
    }
    try contacts.add(peer.id, name: peer.name, code: code)
    presence.noteNewContact(peer.id)
    return .paired(directory.ref(peer.id), code: code)
  }

  /// The session may tell of a new member a moment before the invitation returns and the contact is stored.
  func waitUntilStored(_ id: PeerID) async throws {
    try await finished.wait { underWay[id] == nil || directory.contact(id) != nil ? () : nil }
  }

  private func pair(
    with id: PeerID, as ref: PeerRef, note: String, until deadline: Instant, for caller: any Caller
  ) async throws -> String {
    while true {
      do {
        let timeout = max(deadline - Reactor.shared.now, .milliseconds(1))
        let code = try await browser.invite(
          id, to: session, context: Array(note.utf8), timeout: timeout, remember: true
        ) {
          await self.confirm($0, of: id, as: ref, by: caller)
        }
        guard let code = code ?? directory.contact(id)?.code else {
          throw Failure(.failed, "the last chat with \(ref.label) is still closing; try again in a moment")
        }
        return code
      } catch let error as EarshotError where [.notConnected, .unreachable].contains(error.code) {
        // A dial that failed is worth another, but somebody who has seen a code must not be shown a second.
        guard underWay[id] == false else { throw error }
        guard Reactor.shared.now + Self.redialPause < deadline else { throw EarshotError(.timedOut, error.message) }
        try await Task.sleep(for: Self.redialPause)
      }
    }
  }

  private func confirm(_ code: String, of id: PeerID, as ref: PeerRef, by caller: any Caller) async -> Bool {
    if underWay[id] != nil { underWay[id] = true }
    try? await caller.send(.code(ref, code: code))
    guard case .confirm = try? await caller.receive() else { return false }
    return true
  }

  private static func failure(for error: EarshotError, inviting name: String) -> Failure {
    switch error.code {
    case .declined: Failure(.refused, "\(name) declined the invitation")
    case .timedOut:
      Failure(.timedOut, "\(name) did not answer the invitation in time; ask them to open `earshot`, and invite again")
    case .refused: Failure(.refused, "\(name) takes no invitation: \(error)")
    case .notConnected: Failure(.failed, "the link to \(name) was lost during the invitation; invite again")
    default: Failure(.failed, "cannot invite \(name): \(error); try again")
    }
  }
}
