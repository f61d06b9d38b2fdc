/// One invitation between two peers, from the commitment to the answer.
///
/// The inviter commits to its nonce before it sees the invitee's, so nobody in the middle can steer the code.
struct InvitationRound {
  /// The local user's part: whom they would admit to which session, and whether they have approved the code.
  struct Consent {
    let session: SessionID
    let remembers: Bool
    var isConfirmed: Bool
  }

  /// Names the invitation towards the driver. It survives a merge with a crossed invitation.
  var token: Int
  let isInviter: Bool
  let number: UInt64
  let nonce: [UInt8]
  let context: [UInt8]
  var deadline: Instant
  var consent: Consent?
  /// The other side's session: named in its invitation, or in its acceptance.
  var partner: SessionID?
  /// The inviter's commitment, at the invitee.
  var commitment: [UInt8] = []
  var code: String?
  /// The budgets that it draws on, at the invitee.
  var budgets: RoundBudgets?
  /// When the invitee sent its nonce, from which the inviter can work out the code.
  var challengedAt: Instant?
  /// How many other codes a peer could have tried on this side before this one.
  var earlierTries: Int = 0
  /// The peer has invited us meanwhile, and ours stands.
  var wasCrossed: Bool = false

  /// Whether the other side can know the code while this side cannot.
  var isUnrevealed: Bool { challengedAt != nil && code == nil }

  static func commitment(to nonce: [UInt8], hash: ([UInt8]) -> [UInt8]) -> [UInt8] {
    hash(Array("earshot commitment".utf8) + nonce)
  }

  mutating func deriveCode(ownKey: PeerKey, peerKey: PeerKey, peerNonce: [UInt8], hash: ([UInt8]) -> [UInt8]) {
    let (own, theirs) = (ownKey.bytes + nonce, peerKey.bytes + peerNonce)
    let digest = hash(Array("earshot code".utf8) + (isInviter ? own + theirs : theirs + own))
    let digits = String(digest.prefix(8).reduce(UInt64(0)) { $0 << 8 | UInt64($1) } % 1_000_000)
    code = String(repeating: "0", count: 6 - digits.count) + digits
  }
}
