/// Why a link is in its state, or why there is none. Code compares the cases; only people read `description`.
package enum LinkReason: Hashable, Sendable, CustomStringConvertible {
  case dialling, greeting
  case directWiFi(DirectProgress)
  case silent(for: Duration)

  // Why it carries the traffic.
  case fastest, onlyLink, noDirectLink
  case betterKindIsSlow(LinkKind)
  case betterKindFailed(LinkKind, ago: Duration)
  /// Also why another stands by.
  case preference(Medium?, isOwn: Bool)

  // Why it stands by.
  case notChosenYet, unsteady, noBetter
  case longerRoundTrip(than: LinkKind)
  case slower(than: LinkKind)
  case slowerNetwork(than: String)

  // Why there is none.
  case failed(EarshotError)
  /// With no pause, the next dial is under way.
  case retrying(after: EarshotError, pause: Duration?)
  case transportDown(LinkKind)
  case outOfSight, peerLacksKind
  case peerLacksAddress(LinkKind)
  /// In the words of `Transport.objection`.
  case objection(String)

  package var error: EarshotError? {
    switch self {
    case .failed(let error), .retrying(let error, _): error
    default: nil
    }
  }

  package var description: String {
    switch self {
    case .dialling: "dialling"
    case .directWiFi(let progress): progress.rawValue
    case .greeting: "greeting the other side"
    case .silent(let time): "no answer for \(Self.text(time))"
    case .fastest: "the fastest link that works"
    case .onlyLink: "the only link that works"
    case .noDirectLink: "no direct link works"
    case .betterKindIsSlow(let kind): "\(kind.title) has a much longer round trip"
    case .betterKindFailed(let kind, let time): "\(kind.title) stopped answering \(Self.text(time)) ago"
    case .preference(let medium, let isOwn):
      "\(isOwn ? "you prefer" : "the other side prefers") \(medium?.title.printable ?? "")"
    case .notChosenYet: "not chosen yet"
    case .unsteady: "answering again; waiting until it is steady"
    case .noBetter: "no better than the link in use"
    case .longerRoundTrip(let kind): "its round trip is much longer than on \(kind.title)"
    case .slower(let kind): "slower than \(kind.title)"
    case .slowerNetwork(let interface): "slower than the link on \(interface.printable)"
    case .failed(let error): error.message
    case .retrying(let error, let pause):
      "\(error.message); \(pause.map { "next try in \(Self.text($0))" } ?? "trying again")"
    case .transportDown(let kind): "\(kind.title) is not working on this machine"
    case .outOfSight: "it is not in sight, and no address of it is known"
    case .peerLacksKind: "not dialled: it is off or unavailable on the other side"
    case .peerLacksAddress(let kind): "not dialled: the other side has no \(kind.title) address"
    case .objection(let words): "not dialled: \(words)"
    }
  }

  private static func text(_ duration: Duration) -> String {
    let seconds = max(1, duration.wholeSeconds)
    return seconds < 120 ? "\(seconds) s" : seconds < 7200 ? "\(seconds / 60) min" : "\(seconds / 3600) h"
  }
}

extension EarshotError {
  static let ownAddress: EarshotError = EarshotError(.refused, "it is this very peer")
  package static let identityClash: EarshotError = EarshotError(
    .refused, "the other side has this peer's identity too, as when its files were copied")
}
