/// Bounds what peers can make us store. It counts during one transaction, and `save` writes the count.
struct Quota {
  /// A roommate can bring any number of keys, so all who are no contacts share this many times a contact's quota.
  private static let sharesOfNonContacts: Int = 4
  /// Lets somebody who is over their quota still join and leave rooms, and delete messages.
  private static let slack: Int = 16 << 20

  /// Those who have been refused.
  private(set) var exceeded: Set<PeerID> = []
  private let tx: Transaction
  private var usedByPeer: [StoredPeer: Int] = [:]
  private var usedByNonContacts: Int?
  private var charges: [StoredPeer: Int] = [:]

  init(tx: Transaction) { self.tx = tx }

  mutating func allows(_ bytes: Int, from peer: StoredPeer, usingSlack: Bool = false) throws -> Bool {
    guard try !hasSpace(for: bytes, from: peer, usingSlack: usingSlack) else { return true }
    exceeded.insert(peer.id)
    return false
  }

  private mutating func hasSpace(for bytes: Int, from peer: StoredPeer, usingSlack: Bool) throws -> Bool {
    let (limit, wanted) = (tx.shared.settings.quotaBytes, bytes - (usingSlack ? Self.slack : 0))
    let own = try usedByPeer[peer] ?? tx.database.usage.bytes(of: peer)
    usedByPeer[peer] = own
    guard !peer.isContact else { return own + wanted <= limit }
    let shared = try usedByNonContacts ?? tx.database.usage.bytesOfNonContacts()
    usedByNonContacts = shared
    return own + wanted <= limit && shared + wanted <= limit * Self.sharesOfNonContacts
  }

  /// Follows `allows` for the same peer.
  mutating func charge(_ bytes: Int, to peer: StoredPeer) {
    charges[peer, default: 0] += bytes
    usedByPeer[peer]? += bytes
    if !peer.isContact { usedByNonContacts? += bytes }
  }

  func save() throws { for (peer, bytes) in charges where bytes > 0 { try tx.database.usage.add(bytes, to: peer) } }
}
