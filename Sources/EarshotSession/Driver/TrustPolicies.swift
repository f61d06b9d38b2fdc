import EarshotCore
import EarshotTransport

/// The trust policies of all `Session` objects of one name. Each can keep a peer out.
final class TrustPolicies: Sendable {
  /// Held by its session, and in force for as long.
  final class Policy: Sendable {
    let allows: Session.TrustPolicy

    init(_ allows: @escaping Session.TrustPolicy) { self.allows = allows }
  }

  private struct Entry {
    weak var policy: Policy?
    let allows: Session.TrustPolicy
  }

  private let entries: Locked<[Entry]> = Locked([])

  /// Returns the policies that have lapsed, to be let go with no lock held: they may hold anything of the app's.
  func add(_ policy: Policy) -> [Session.TrustPolicy] {
    entries.withLock { entries in
      defer { entries = entries.filter { $0.policy != nil } + [Entry(policy: policy, allows: policy.allows)] }
      return entries.map(\.allows)
    }
  }

  func allow(_ peer: Peer, _ key: PeerKey) -> Bool {
    let all = entries.withLock { $0 }
    let living = all.filter { $0.policy != nil }
    // Members outlast the last object, and go on introducing others.
    return (living.isEmpty ? all : living).allSatisfy { $0.allows(peer, key) }
  }
}
