/// One hop of a circuit: a channel each way with a neighbour. A relay joins two legs, and each end has one.
package final class CircuitLeg {
  enum Phase: Equatable {
    /// The target has yet to answer.
    case opening
    case open
    /// Only waiting for what was written to arrive.
    case draining(since: Instant)
    case closed
  }

  let neighbour: PeerID
  let incoming: IncomingChannel
  let outgoing: OutgoingChannel
  /// The hop's window when the leg was made.
  let window: Int
  /// We asked for it, rather than the neighbour.
  let isOwn: Bool
  var phase: Phase = .opening
  /// Known once the target has answered.
  var path: CircuitPath?

  /// On a relay, the circuit's other leg.
  weak var partner: CircuitLeg?
  /// On a relay, the bytes that came in on this leg and were passed on.
  var forwardedBytes: Int = 0
  /// What the relay's total of held bytes includes for this leg.
  var countedBytes: Int = 0

  /// At an end, the link that runs inside the circuit.
  var link: LinkID?
  /// Why that link ended.
  var linkFailure: EarshotError?
  /// The far end has not proved the key that we called. Nothing more leaves, so it does not learn ours.
  var isMuted: Bool = false
  var awaitsRoom: Bool = false
  /// How much had arrived when the link was last woken.
  var announcedBytes: Int = 0

  init(_ number: Int, with neighbour: Neighbour) throws(EarshotError) {
    (self.neighbour, window, isOwn) = (neighbour.id, neighbour.window, neighbour.session.isOwn(number))
    // Credit comes a quarter of a window at a time, so a single window would leave the hop idle in between.
    incoming = try neighbour.session.openIncoming(number, for: nil, window: 2 * window)
    outgoing = neighbour.session.openOutgoing(number, for: nil, window: window)
    // Credit for a channel that the neighbour has yet to hear of would be lost.
    incoming.setHeld(true)
  }

  var number: Int { outgoing.number }
  var heldBytes: Int { incoming.unreadCount + outgoing.backlog }

  func begin(on path: CircuitPath) {
    (phase, self.path) = (.open, path)
    incoming.setHeld(false)
  }

  /// Passes what has arrived on to the partner. Returns whether there was any.
  func forward(atMost limit: Int) -> Bool {
    guard let partner, partner.phase == .open, incoming.hasUnread, limit > 0 else { return false }
    var rest = limit
    while case let bytes = incoming.popBytes(atMost: rest), !bytes.isEmpty {
      partner.outgoing.append(bytes)
      rest -= bytes.count
    }
    forwardedBytes += limit - rest
    return true
  }
}
