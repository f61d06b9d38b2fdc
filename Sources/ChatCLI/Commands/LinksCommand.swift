import ChatControl

enum LinksCommand {
  private static let watch: Option = Option(name: "watch", summary: "Print it again every second")

  static let command: Command = Command(
    name: "links", summary: "Show every transport and link, which carries the traffic, and why",
    operands: [.optional("PEER")], options: [watch], examples: ["earshot links bob"], run: run)

  static func text(
    transports: [TransportSummary], links: [LinkSummary], relayed: [RelaySummary], direct: DirectSummary?
  ) -> String {
    let local = transports.map {
      let words = [$0.detail, $0.reason].compactMap(\.self).joined(separator: "; ")
      return [$0.kind.title, $0.state, $0.interface ?? "", words]
    }
    let rows = links.enumerated().map { index, link in
      let isOneOfSeveral = link.peer != nil && links.count { $0.peer == link.peer && $0.kind == link.kind } > 1
      // "Wi-Fi" stands for any IP network, which would mislead beside a cable.
      let title = isOneOfSeveral ? link.interface.map { "\(link.kind.name.uppercased()) on \($0)" } : nil
      return row(
        for: link, title: title ?? link.kind.title, repeatsPeer: index > 0 && links[index - 1].peer == link.peer)
    }
    let header = ["PEER", "LINK", "STATE", "RTT", "SIGNAL", "SENT", "RECEIVED", "WHY"]
    let remote = links.isEmpty ? "No links to any peer." : Format.table([header] + rows)
    let carried = relayed.map {
      [$0.between.map(\.label).joined(separator: " and "), String($0.links), Quantity.bytes($0.bytes)]
    }
    let relaying = relayed.isEmpty ? "" : "\n\n\(Format.table([["RELAYING BETWEEN", "LINKS", "CARRIED"]] + carried))"
    let network = direct.map { $0.network == nil ? "" : "\n  \($0.sentence)" } ?? ""
    return "THIS MACHINE\n\(Format.table(local, indent: "  "))\(network)\n\n\(remote)\(relaying)"
  }

  private static func run(_ invocation: Invocation) throws {
    let service = try invocation.service()
    var view = invocation.has(watch) && !invocation.has(.json) ? LiveView() : nil
    repeat {
      guard
        case .links(let transports, let links, let relayed, let direct) = try service.ask(
          .links(peer: invocation.operands.first))
      else {
        throw Failure.unexpectedReply
      }
      let table = text(transports: transports, links: links, relayed: relayed ?? [], direct: direct)
      let document: JSON = [
        "transports": transports.map(json), "links": links.map(json), "relayed": (relayed ?? []).map(json),
        "direct": direct?.json,
      ]
      if view == nil { try invocation.report(document, or: table) } else { try view?.show(table) }
      if invocation.has(watch) { _ = waitUntilReadable([service.descriptor], seconds: 1) }
    } while invocation.has(watch)
  }

  private static func row(for link: LinkSummary, title: String, repeatsPeer: Bool) -> [String] {
    [
      link.peer.map { repeatsPeer ? "" : $0.label } ?? link.address, title, link.state,
      link.roundTripMilliseconds.map(Quantity.milliseconds) ?? "-", signal(of: link), Quantity.bytes(link.sentBytes),
      Quantity.bytes(link.receivedBytes), (link.route.map { "\($0); " } ?? "") + link.reason,
    ]
  }

  /// Classic Bluetooth reports the distance from the receiver's ideal range, not dBm.
  private static func signal(of link: LinkSummary) -> String {
    guard let strength = link.signalStrength else { return "-" }
    guard link.kind.name == "rfcomm" else { return "\(strength) dBm" }
    return strength >= 0 ? "good" : "\(strength) dB"
  }

  private static func json(for transport: TransportSummary) -> JSON {
    [
      "kind": transport.kind.name, "state": transport.state, "reason": transport.reason,
      "interface": transport.interface, "detail": transport.detail,
    ]
  }

  private static func json(for relay: RelaySummary) -> JSON {
    ["between": relay.between.map(\.json), "links": relay.links, "bytes": relay.bytes]
  }

  private static func json(for link: LinkSummary) -> JSON {
    link.briefJSON + [
      "address": link.address, "rtt_ms": link.roundTripMilliseconds,
      "rssi": link.signalStrength, "sent_bytes": link.sentBytes, "received_bytes": link.receivedBytes,
    ]
  }
}
