import ChatControl
import ChatCore
import ChatPlatform
import Earshot
import EarshotLinux
import FoundationEssentials

/// Gives a profile a new identity, while its service does not run.
package enum IdentityChange {
  /// Returns the new ID, and where the old key is kept.
  package static func perform(for profile: UserProfile) throws -> (id: PeerID, oldKeyPath: String) {
    try profile.prepareDataFolder()
    guard let lock = try ServiceLock.acquire(in: profile.dataFolder) else {
      throw Failure(.failed, "another command has started the service again; end that command, then try again")
    }
    defer { withExtendedLifetime(lock) {} }
    try profile.checkNothingIsLost()
    let database = try Database.openForWriting(at: profile.databasePath)
    let (old, new) = (try Identity.stored(at: profile.identityPath), try Identity())
    let core = try ChatCore(
      database: database, id: new.key.id, settings: profile.defaultSettings, random: SystemRandomNumberGenerator(),
      cryptography: IdentityCryptography(identity: new))
    let oldKeyPath = "\(profile.dataFolder)/identity-\(old.key.id.description.prefix(8)).pem"
    // The key goes first: under the old one, ended contacts would be told so, and would end the other copy's chats too.
    do {
      try Files.writeAtomically(Array(old.exported.utf8), to: oldKeyPath)
      try Files.writeAtomically(Array(new.exported.utf8), to: profile.identityPath)
    } catch {
      throw Failure(.failed, "cannot write to \(profile.dataFolder): \(error.reason); nothing was changed")
    }
    let now = Time(instant: Reactor.shared.now, date: Int64(Date().timeIntervalSince1970 * 1000))
    for case .reply(.failure(let failure)) in core.handle(.identityReplaced, at: now) { throw failure }
    try database.checkpoint()
    return (new.key.id, oldKeyPath)
  }
}
