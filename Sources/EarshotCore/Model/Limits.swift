/// Every bound on what a peer can make us hold. The protocol page lists the same numbers.
public enum Limits {
  /// The longest display name, in bytes of UTF-8.
  public static let nameBytes: Int = 63
  /// The largest reliable message.
  public static let messageBytes: Int = 2 << 20
  /// The largest unreliable message.
  public static let unreliableMessageBytes: Int = 60 << 10
  /// The most streams and resources that one side may have opened to one peer at a time.
  public static let streamsPerPeer: Int = 64
  /// The longest name of a stream, in bytes of UTF-8.
  public static let streamNameBytes: Int = 255
  /// The most members that a group admits by introduction.
  public static let groupMembers: Int = 256
  /// The largest context of an invitation.
  public static let contextBytes: Int = 16 << 10
  /// The most that all keys and values of discovery info may add up to.
  public static let discoveryInfoBytes: Int = 4 << 10
  /// The most pairs in discovery info.
  public static let discoveryInfoPairs: Int = 128

  package static let frameBytes: Int = 64 << 10
  /// A frame before the peer's hello.
  package static let greetingFrameBytes: Int = 1 << 10
  package static let controlMessageBytes: Int = 32 << 10
  /// Credit is granted a quarter of a window at a time, so a window holds well over one whole message.
  package static let controlWindow: Int = 64 << 10
  package static let messageWindow: Int = 4 << 20
  /// A longer message never waits to share a packet.
  package static let gatheredMessageBytes: Int = 1 << 10
  package static let streamWindow: Int = 4 << 20
  package static let reasonBytes: Int = 1024
  /// Joins that wait for the local user or for an introduction.
  package static let heldJoins: Int = 8
  /// Unreliable messages that an app has not read. Further ones are dropped.
  package static let unreadUnreliable: Int = 256
  /// Control messages that a peer has not taken. Past this it loses its peer session.
  package static let controlBacklog: Int = 256 << 10
  /// A channel's backlog from which a faster link is worth some trouble.
  package static let bulkBytes: Int = 512 << 10
  /// The largest backlog of a channel that is also sent on a standby link while the active one is late.
  package static let hedgedBytes: Int = 4 << 10
  package static let linksPerPeer: Int = 8
  /// Past this many links of one kind, no further network is tried.
  package static let networksPerPeer: Int = 4
  package static let addressesPerPeer: Int = 16
  /// Addresses that are kept beside those that a peer announces now.
  package static let formerAddresses: Int = 3
  package static let kindBytes: Int = 15
  package static let addressBytes: Int = 96
  package static let strangerLinks: Int = 256
  /// What all strangers together can make us hold. Past this, the one with most loses its links.
  package static let strangerBytes: Int = 2 << 20
  package static let sightings: Int = 1024
  package static let unfinishedHandshakes: Int = 128
  /// Code rounds that all strangers together may start and not complete, and as many for all members.
  /// One more is allowed each `Timings.roundRefill`.
  package static let unfinishedRounds: Int = 64
  /// Of those, the rounds whose code only the peer knows. One more is allowed each `Timings.unrevealedRefill`.
  package static let unrevealedRounds: Int = 3
  /// Events that an app has not read, past which a peer's newer state replaces its older one.
  package static let unreadEvents: Int = 1024

  /// The most links, end to end, that a link through relays runs over.
  public static let relayHops: Int = 7
  /// Routes that one neighbour may announce at a distance. It grows, so that invented routes fill no later hop.
  package static func relayRoutes(atHops hops: Int) -> Int { 96 + 32 * hops }
  /// Enough to replace every route.
  package static let routeChanges: Int = 2 * (1..<relayHops).map(relayRoutes).reduce(0, +)
  /// Circuits that one side may have opened to the other.
  package static let circuitsPerNeighbour: Int = 512
  /// Legs of circuits, past which a new one takes the place of another.
  package static let circuitLegs: Int = 8192
  package static let circuitWindows: ClosedRange<Int> = (4 << 10)...(1 << 20)
  /// What the circuits that we carry for others can make us hold. Past this, some are closed.
  package static let relayedBytes: Int = 16 << 20
  /// Control messages waiting for a neighbour, past which it is sent no routes and no new circuits.
  package static let relayBacklog: Int = 16 << 10

  /// How many questions and changes of direct Wi-Fi network one peer can cause at once.
  package static let directSteps: Int = 10
}

/// Every timing that does not depend on the kind of link; `LinkKind` has the rest.
package enum Timings {
  package static let handshake: Duration = .seconds(10)
  package static let heartbeat: Duration = .seconds(10)
  /// How often a link that must prove itself is probed.
  package static let probation: Duration = .milliseconds(250)
  /// No link is trusted through a longer silence, however erratic it has been.
  package static let longestAnswerTimeout: Duration = .milliseconds(1500)
  /// A link is late once it has owed an answer for two of its round trips, but within these bounds.
  package static let lateAfter: ClosedRange<Duration> = .milliseconds(50)...Duration.milliseconds(100)
  /// While bytes still arrive, our answer may only be queued behind them.
  package static let oneWayTimeout: Duration = .seconds(2)
  /// A remembered stall counts half as much after each such span.
  package static let stallHalfLife: Duration = .seconds(120)
  /// How long a link must answer after its first fault before traffic returns. Each further fault doubles it.
  package static let steadyAfterFault: Duration = .seconds(1)
  package static let longestSteadyWait: Duration = .seconds(16)
  /// How long a measured speed counts, before the link is given another chance.
  package static let speedMemory: Duration = .seconds(300)
  package static let faultMemory: Duration = .seconds(60)
  /// With every link silent for this long, the peer counts as reconnecting.
  package static let unreachableAfter: Duration = .seconds(3)
  package static let reconnectWindow: Duration = .seconds(30)
  package static let idleStranger: Duration = .seconds(30)
  /// How long a leave waits for what was sent while nothing moves.
  package static let drain: Duration = .seconds(10)
  package static let shutdownGrace: Duration = .seconds(1)
  /// A link that ends sooner counts as a failed dial.
  package static let establishedAfter: Duration = .seconds(5)
  package static let firstRetryPause: Duration = .milliseconds(500)
  /// The gap between dials of one peer's several addresses.
  package static let dialStagger: Duration = .milliseconds(300)
  /// For this long after an address first fails it is retried eagerly; then ever more slowly.
  package static let eagerRetries: Duration = .seconds(120)
  package static let afterRefusal: Duration = .seconds(600)
  package static let callAnnouncement: Duration = .seconds(3)
  /// How long we leave the calling to a peer that has announced a call.
  package static let comingCall: Duration = .seconds(15)
  package static let longestInvitation: Duration = .seconds(3600)
  /// How long a member of a group waits for one that it was introduced to, or for the introduction.
  package static let introduction: Duration = .seconds(90)
  package static let roundRefill: Duration = .seconds(15)
  package static let unrevealedRefill: Duration = .seconds(60)
  /// How long an inviter has for its nonce, which is as long as a peer session outlives its links.
  package static let reveal: Duration = reconnectWindow
  /// How often a round that waits for its turn looks again.
  package static let challengeRetry: Duration = .milliseconds(100)

  /// The least pause between two lists of routes for one neighbour. Each entry and each neighbour adds `routeEntry`.
  package static let routeUpdate: Duration = .milliseconds(100)
  package static let routeEntry: Duration = .milliseconds(5)
  /// How long a member that has just come within reach of a relay is left to the direct dials.
  package static let directHeadStart: Duration = .milliseconds(1500)
  /// How long the higher ID leaves a call through relays to the lower, and the unit of the pauses after failures.
  package static let relayTurn: Duration = .milliseconds(250)
  package static let longestRelayPause: Duration = .seconds(15)
  package static let circuitOpening: Duration = .seconds(5)
  /// A neighbour's allowance for opening circuits. Each costs `circuitCost` for every hop that it may still go, so a flood
  /// that one relay lets through does not use up the allowance at the next.
  package static let circuitAllowance: Duration = .seconds(15)
  package static let circuitCost: Duration = .milliseconds(7)
  package static let circuitDrain: Duration = .seconds(2)
  /// How long a link through relays stands by a direct one that works.
  package static let spareRelay: Duration = .seconds(5)

  /// What would take longer than this on a slow link is worth a direct Wi-Fi network.
  package static let worthDirectWiFi: Duration = .seconds(20)
  package static let directIdle: Duration = .seconds(60)
  package static let directQuestionDelay: Duration = .seconds(4)
  package static let directAnswerPatience: Duration = .seconds(20)
  package static let directReasonKept: Duration = .seconds(600)
  /// A network that has been left still works for a moment, and a link made then would die in silence.
  package static let directFading: Duration = .seconds(3)
  package static let directRefill: Duration = .seconds(60)
  /// How long after a failure nothing is tried unasked.
  package static func directPause(afterRefusal: Bool) -> Duration { .seconds(afterRefusal ? 600 : 120) }
}
