/// Follows who is around, and stores the addresses at which contacts and roommates can be dialled after a restart.
struct PeerPresence {
  private var published: [PeerID: PeerSummary] = [:]

  mutating func note(_ report: PeerReport, in tx: Transaction) throws {
    tx.shared.reports[report.id] = report
    let (summary, isStored) = (try tx.directory.summary(of: report.id), try tx.directory.stored(report.id) != nil)
    if published.updateValue(summary, forKey: report.id) != summary { tx.emit(.publish(.peer(summary))) }
    if report.state == .away, !summary.isContact { published[report.id] = nil }
    if report.state == .away, !isStored { tx.shared.reports[report.id] = nil }
    // In a transaction of its own, so that a full disk does not hide who is around.
    if isStored { tx.emit(.setTimer(.storeAddresses(report.id), after: .zero)) }
  }

  /// A peer that has gone may be reported with none, and the last known ones are then the best guess.
  func storeAddresses(of id: PeerID, in tx: Transaction) throws {
    guard let report = tx.shared.reports[id], let peer = try tx.directory.stored(id),
      peer.isContact || report.state == .connected, !report.addresses.isEmpty,
      try Set(tx.peers.addresses(of: peer)) != Set(report.addresses)
    else { return }
    try tx.peers.setAddresses(report.addresses, of: peer)
  }
}
