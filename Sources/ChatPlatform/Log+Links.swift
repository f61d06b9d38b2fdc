import Earshot

extension Log {
  package func record(_ link: LinkSummary) {
    let level: LogLevel =
      switch LinkState(rawValue: link.state) {
      case .suspect, .failed: .warning
      case .connecting: .debug
      default: .info
      }
    let place = link.address.isEmpty ? "" : " at \(link.address)\(link.interface.map { " on \($0)" } ?? "")"
    let route = link.route.map { " \($0)" } ?? place
    let roundTrip = link.roundTripMilliseconds.map { "round trip \(Int($0.rounded())) ms, " } ?? ""
    let figures = link.sentBytes == 0 ? "" : " (\(roundTrip)\(link.sentBytes) B sent, \(link.receivedBytes) B received)"
    let peer = link.peer.map(Self.name) ?? "?"
    write("link: \(link.kind.name) to \(peer)\(route): \(link.state), \(link.reason)\(figures)", level)
  }

  package func record(_ transport: TransportReport) {
    let status = transport.status
    let words = [status.state.rawValue, status.interface, status.detail, status.reason].compactMap(\.self)
    let level: LogLevel = status.isStarting ? .debug : status.reason == nil ? .info : .warning
    write("transport: \(transport.kind.name) is \(words.joined(separator: ", "))", level)
  }

  package func record(_ peer: PeerSummary) {
    write("peer: \(Self.name(of: peer.peer)) is \(peer.state)\(peer.via.map { " over \($0.name)" } ?? "")", .debug)
  }

  /// The first link comes before the peer's name does, so it is the ID that ties entries together.
  private nonisolated static func name(of peer: PeerRef) -> String {
    let id = String(peer.id.prefix(8))
    return peer.name == id ? id : "\(peer.name)@\(id)"
  }
}
