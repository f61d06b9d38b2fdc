/// Why a direct Wi-Fi network has ended or never began. The raw values travel.
package enum DirectFault: UInt8, Error, Sendable {
  case unknown, notNeeded, endedByHand, declined, unanswered, disabled
  case noManager, noPermission, noAdapter, radioOff, radioBlocked, cannotHost
  case startFailed, joinFailed, joinTimedOut, networkLost, noLink, peerLost, noOtherLink, tooOften
  /// These two are never sent.
  case tooOld, inUse

  /// A person has said no, so a peer may not soon ask again.
  var isRefusal: Bool { self == .declined || self == .endedByHand || self == .unanswered }

  /// The cause, a semicolon and the remedy.
  package func words(isOwn: Bool) -> String {
    let (place, who) = isOwn ? ("on this machine", "you") : ("on the other side", "the other side")
    return switch self {
    case .unknown, .inUse: "it has failed \(place)"
    case .notNeeded: "it is no longer needed"
    case .endedByHand: "\(who) ended it"
    case .declined: "\(who) said no"
    case .unanswered: "the question was not answered \(place)"
    case .disabled: "it is switched off in the settings \(place)"
    case .noManager: "NetworkManager does not answer \(place); direct Wi-Fi needs it to be running"
    case .noPermission:
      "NetworkManager refuses the user \(place), as it does over SSH; start Earshot while logged in at the screen"
    case .noAdapter: "NetworkManager has no usable Wi-Fi adapter \(place); `nmcli device` lists what it has"
    case .radioOff: "Wi-Fi is switched off \(place); switch it on, which needs no network"
    case .radioBlocked: "Wi-Fi is blocked by a switch or key \(place); `rfkill` shows which"
    case .cannotHost:
      "neither Wi-Fi adapter can host a network, or both have failed to; join a router or a phone's hotspot instead"
    case .startFailed: "NetworkManager could not start the network \(place); its journal says why"
    case .joinFailed: "NetworkManager could not join the network \(place); its journal says why"
    case .joinTimedOut: "joining the network has timed out \(place); move closer"
    case .networkLost: "the network was lost \(place)"
    case .noLink: "the other side does not answer on the network; move closer, or check both firewalls"
    case .peerLost: "the other side has gone out of reach"
    case .noOtherLink: "there is no Bluetooth link over which to agree on it; move closer, or switch Bluetooth on"
    case .tooOften: "it has been asked for too often; wait a few minutes"
    case .tooOld: "the other side's Earshot does not have it; it needs an update"
    }
  }
}

/// The last attempt with one peer that has gone wrong.
struct DirectFailure {
  let fault: DirectFault
  let isOwn: Bool
  let at: Instant

  /// Until then nothing is tried unasked.
  var pauseEnd: Instant { at + Timings.directPause(afterRefusal: fault.isRefusal) }

  var error: EarshotError {
    let code: EarshotError.Code =
      switch fault {
      case .declined: .declined
      case .disabled where !isOwn, .tooOften: .refused
      case .unanswered, .joinTimedOut: .timedOut
      default: .unavailable
      }
    return EarshotError(code, fault.words(isOwn: isOwn))
  }
}
