import ChatCore
import Earshot

/// Answers `links` and `ping`.
@MainActor
struct LinkInspector {
  let node: Node
  let directory: Directory

  /// Grouped by peer, with the link that carries the traffic first.
  func links(to name: String?) async throws -> [LinkSummary] {
    let wanted = try name.map { try directory.resolve($0).id }
    let order = [LinkState.active, .standby, .suspect, .connecting, .failed].map(\.rawValue)
    func rank(_ link: LinkSummary) -> (Int, String, String, Int) {
      let place = order.firstIndex(of: link.state) ?? 0
      return (link.peer == nil ? 1 : 0, link.peer?.name.folded ?? "", link.peer?.id ?? "", place)
    }
    let reports = await node.links().filter { wanted == nil || $0.peer == wanted }
    return reports.map { directory.summary(of: $0) }.sorted { rank($0) < rank($1) }
  }

  func relayed(for name: String?) throws -> [RelaySummary] {
    let wanted = try name.map { try directory.resolve($0).id }
    return node.relayed.filter { [nil, $0.one, $0.other].contains(wanted) }.map {
      RelaySummary($0) { directory.ref($0) }
    }
  }

  func ping(_ name: String, via kind: String?) async throws -> Reply {
    let kinds = SettingKey.transportKinds + [LinkKind.relay.name]
    if let kind, !kinds.contains(kind) {
      throw Failure(.usage, "there is no kind of link \"\(kind)\"; use one of: \(kinds.joined(separator: ", "))")
    }
    let id = try directory.resolve(name).id
    do {
      let ping = try await node.ping(id, via: kind)
      return .pong(directory.ref(id), via: KindRef(ping.via), milliseconds: ping.roundTrip / .milliseconds(1))
    } catch let error as EarshotError {
      throw Failure(Failure(error).kind, "cannot ping \(directory.ref(id).label): \(error); `earshot links` says why")
    }
  }
}
