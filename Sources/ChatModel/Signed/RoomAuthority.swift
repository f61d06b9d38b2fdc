/// An admin's action whose signature has been checked.
package struct StoredAction: Sendable {
  package let signer: PeerID
  package let name: [UInt8]
  package let action: AdminAction

  package init(signer: PeerID, name: [UInt8], action: AdminAction) {
    (self.signer, self.name, self.action) = (signer, name, action)
  }
}

/// What a room's admin actions add up to. Their order plays no part, so members who hold the same ones agree.
package struct RoomAuthority: Sendable {
  package struct Removal: Sendable {
    package let admin: PeerID
    /// What the member had written by then, as far as the admin had it.
    package let logs: [LogPosition]
  }

  /// In the order of arrival, in which each follows its signer's appointment.
  package let actions: [StoredAction]
  package private(set) var creator: PeerID?
  package private(set) var sharesHistory: Bool = false
  package private(set) var admins: Set<PeerID> = []
  package private(set) var removals: [PeerID: Removal] = [:]
  package private(set) var name: (text: String, version: Int64, admin: PeerID)?

  package init(_ actions: [StoredAction] = []) {
    self.actions = actions
    for stored in actions {
      if case .create(_, let shares) = stored.action.kind { (creator, sharesHistory) = (stored.signer, shares) }
    }
    guard let creator else { return }
    let sorted = actions.sorted { $0.name.lexicographicallyPrecedes($1.name) }
    // Of those who are removed, the actions that still count.
    var kept: [PeerID: Set<[UInt8]>] = [:]
    // Every removal stands. If one could be voided, a thief could void its own by removing whoever had signed it.
    for stored in sorted {
      guard case .remove(let peer, let keeping, let logs) = stored.action.kind else { continue }
      kept[peer] = kept[peer]?.intersection(keeping) ?? Set(keeping)
      removals[peer] = removals[peer] ?? Removal(admin: stored.signer, logs: logs)
    }
    let bySigner = Dictionary(grouping: sorted.filter { kept[$0.signer]?.contains($0.name) != false }, by: \.signer)
    var queue: ArraySlice<PeerID> = [creator]
    while let admin = queue.popFirst() {
      guard admins.insert(admin).inserted else { continue }
      for stored in bySigner[admin] ?? [] {
        if case .appoint(let peer) = stored.action.kind { queue.append(peer) }
        if case .rename(let text, let version) = stored.action.kind, version > name?.version ?? 0 {
          name = (text, version, admin)
        }
      }
    }
    admins.subtract(removals.keys)
  }

  /// Whether a member's entry may be taken and passed on.
  package func allows(_ position: LogPosition, by author: PeerID) -> Bool {
    removals[author]?.logs.contains { $0.log == position.log && $0.number >= position.number } ?? true
  }

  /// The creator, and all whom anybody has appointed, whether or not that still counts.
  package var signers: Set<PeerID> {
    Set(
      actions.compactMap { if case .appoint(let peer) = $0.action.kind { peer } else { nil } }
        + [creator].compactMap(\.self))
  }
}
