import ChatCore
import Earshot

/// Answers `direct`, and tells watchers of direct Wi-Fi's questions, its start and its end.
@MainActor
struct DirectNetworks {
  private static let searchTime: Duration = .seconds(20)

  let loop: Loop
  let finder: PeerFinder
  let wiFi: DirectWiFi

  private var directory: Directory { loop.core.directory }
  var summary: DirectSummary { summary(of: wiFi.status) }

  func read() async {
    var asked: [DirectQuestion] = []
    var announced: DirectSummary.Network?
    for await status in wiFi.events {
      let now = summary(of: status)
      for question in now.questions where !asked.contains(question) { loop.feed.publish(.directQuestion(question)) }
      asked = now.questions
      if let old = announced, old.name != now.network?.name {
        let rest = old.displaced.map { now.network == nil ? "; going back to \"\($0)\"" : "" } ?? ""
        loop.notice("The direct Wi-Fi network has ended\(rest).")
        announced = nil
      }
      if announced == nil, !now.peers.isEmpty {
        loop.notice(now.sentence)
        announced = now.network
      }
    }
  }

  func answer(_ request: DirectRequest) async throws -> DirectSummary {
    switch request {
    case .status: break
    case .off: await wiFi.disconnect()
    case .connect(let name): try await connect(to: directory.resolve(name).id)
    case .answer(let name, let isYes):
      let open = wiFi.status.questions.map(\.peer)
      guard name != nil || open.count <= 1 else {
        throw Failure(.usage, "say whom you answer: \(open.map { directory.ref($0).label }.joined(separator: ", "))")
      }
      guard let peer = try name.map({ try directory.resolve($0).id }) ?? open.first, wiFi.answer(peer, isYes: isYes)
      else { throw Failure(.usage, "no such question is open; `earshot direct PEER` asks for a network") }
    }
    return summary
  }

  private func connect(to peer: PeerID) async throws {
    let label = directory.ref(peer).label
    guard directory.contact(peer) != nil || directory.room(sharedWith: peer) != nil else {
      throw Failure(.usage, "\(label) is neither a contact nor a roommate; invite them first")
    }
    guard wiFi.policy != .never else {
      throw Failure(
        .failed, "direct Wi-Fi is switched off; it needs `direct-wifi` auto or ask, and tcp in `transports`")
    }
    do {
      // A service that this command has started needs a moment to find anybody.
      _ = try await finder.search(atMost: Self.searchTime) { directory.state(of: peer) == .connected }
      try await wiFi.connect(to: peer)
    } catch let error as EarshotError {
      throw Failure(Failure(error).kind, "no direct Wi-Fi with \(label): \(error)")
    }
  }

  private func summary(of status: DirectWiFiStatus) -> DirectSummary { DirectSummary(status) { directory.ref($0) } }
}
