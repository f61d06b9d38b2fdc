/// What two peers have said about sharing a direct Wi-Fi network, from the first offer until one of them ends it.
final class DirectAgreement {
  enum Stage {
    /// One side has yet to look at its radio, or to get its user's answer.
    case asking
    /// One side has yet to start or join the network.
    case starting
    case dialling, linked

    /// The radio has shorter limits of its own for starting and joining.
    var limit: Duration? {
      switch self {
      case .asking, .starting: .seconds(120)
      case .dialling: .seconds(20)
      case .linked: nil
      }
    }
  }

  /// Chat and heartbeats stay far below this in a minute, so they keep nobody from their usual Wi-Fi.
  private static let bytesOfUse: Int = 64 << 10

  /// The peer session in which it was made, and with which it ends.
  let session: UInt64
  var isByHand: Bool = false
  /// The local user has asked for it or said yes.
  var hasConsent: Bool = false
  var isAsking: Bool = false
  /// What the user's yes is to, if there was a question. The peer cannot turn it into a yes to more.
  var wasAskedAsByHand: Bool?
  /// After a no, even an unused radio is not taken unasked.
  var followsRefusal: Bool = false
  /// It was begun only to get onto the peer's network, for the sake of another agreement.
  var isForOthers: Bool = false
  /// RFCOMM may raise a pairing prompt, so it waits for this, unless nobody answers for long.
  var holdsBackBluetooth: Bool = true
  /// What was last sent.
  var own: DirectOffer?
  var theirs: DirectOffer?
  /// A network that we have left. The peer may not have noticed its end yet.
  var staleID: [UInt8]?
  var lastUse: Instant
  private(set) var stage: Stage = .asking
  private(set) var stageSince: Instant
  private var countedBytes: Int = 0

  init(session: UInt64, now: Instant) { (self.session, lastUse, stageSince) = (session, now, now) }

  var isKeptByHand: Bool { isByHand || theirs?.isByHand == true && wasAskedAsByHand != false }

  /// Whether that is a change.
  func enter(_ next: Stage, now: Instant) -> Bool {
    guard next != stage else { return false }
    (stage, stageSince, lastUse) = (next, now, now)
    return true
  }

  /// `total` is all that the link has carried.
  func noteTraffic(_ total: Int, now: Instant) {
    if abs(total - countedBytes) >= Self.bytesOfUse { (countedBytes, lastUse) = (total, now) }
  }

  /// Both sides come to the same answer. The sender hosts if it can, so that a file for many makes one network.
  static func hosts(_ own: DirectOffer, ratherThan theirs: DirectOffer, hasLowerID: Bool) -> Bool {
    guard own.canHost, theirs.canHost else { return own.canHost }
    return own.isWanted == theirs.isWanted ? hasLowerID : own.isWanted
  }

  var reason: LinkReason {
    switch stage {
    case .asking:
      .directWiFi(isAsking ? .awaitsUser : own?.isWilling == true && theirs != nil ? .awaitsPeer : .agreeing)
    case .starting: .directWiFi(own?.isHost == true || own?.networkID == nil ? .starting : .joining)
    case .dialling, .linked: .dialling
    }
  }
}

/// What a peer's record holds about direct Wi-Fi.
struct DirectState {
  var agreement: DirectAgreement?
  var demand: BulkDemand = BulkDemand()
  var failure: DirectFailure?
  /// Each agreement that the peer opens takes one, and each network that it leads us to.
  var allowance: TokenBucket = TokenBucket(size: Limits.directSteps, refill: Timings.directRefill)
  /// Whether the peer has said that it is on a network which we could join, and whether we have said so.
  var (hasOpenNetwork, knowsOfOurs): (Bool, Bool) = (false, false)
}

/// How far a direct network has come, for `LinkReason`.
package enum DirectProgress: String, Sendable {
  case agreeing = "agreeing on a network"
  case awaitsUser = "waiting for your answer"
  case awaitsPeer = "waiting for the other side's answer"
  case starting = "starting the network"
  case joining = "joining the network"
}
