/// All of the chat's rules, with no network, clock or async: it takes an input and the time, and returns effects.
///
/// An input is one transaction. If that fails, the rules' memory is put back as well, and none of its effects happen.
package final class ChatCore {
  /// As of the latest commit.
  package private(set) var directory: Directory
  package private(set) var rules: Rules = Rules()
  package let database: Database

  let sender: Sender = Sender()
  private var sessions: SessionMembers = SessionMembers()
  private var isFailingToStore: Bool = false

  package init(
    database: Database, id: PeerID, settings: Settings, random: any RandomNumberGenerator,
    cryptography: any Cryptography
  ) throws {
    let shared = SharedState(
      ownID: id, ids: IDSource(random), cryptography: cryptography, settings: settings,
      transfers: try ActiveTransfers(database))
    (self.database, directory) = (database, Directory(book: try database.addressBook, shared: shared))
  }

  package var settings: Settings { directory.shared.settings }
  package var transfers: ActiveTransfers { directory.shared.transfers }

  package func handle(_ input: Input, at now: Time) -> [Effect] {
    var output: Output = ([], [])
    do {
      switch input {
      // These come with every message, and are true whatever the disk says.
      case .opened, .sent: break
      default: output = try commit(at: now) { try rules.apply(input, in: $0) }
      }
      if isFailingToStore, input.isRetried, database.hasWritten {
        isFailingToStore = false
        output.effects.append(.notice("Storing works again.", .info))
      }
    } catch {
      output = (try? commit(at: now) { try rules.recover(from: error, of: input, in: $0) }) ?? output
      if input.isRetried {
        if !isFailingToStore {
          output.effects.append(.notice("What arrives cannot be stored, and waits: \(error).", .error))
        }
        isFailingToStore = true
        output.effects.append(.retryInput)
      }
    }
    let context = (database, directory, now)
    sender.note(input, output.commands, context, effects: &output.effects)
    sessions.review(after: input, output.commands, sender: sender, context, effects: &output.effects)
    sender.flush(context, effects: &output.effects)
    return output.effects
  }

  /// The only place where the chat's database is committed.
  private func commit(at now: Time, _ body: (Transaction) throws -> Void) throws -> Output {
    let tx = Transaction(database: database, now: now, shared: directory.shared)
    let before = rules
    do {
      directory = try database.transaction {
        try body(tx)
        if try database.addressBook !== directory.book { try rules.reviewPartners(in: tx) }
        return try tx.directory
      }
    } catch {
      rules = before
      throw error
    }
    // Before the receipt for a deletion leaves.
    if tx.hasErased { tx.emit(.purge) }
    if database.hasWritten { tx.output.effects.insert(.changed, at: 0) }
    return tx.output
  }
}

extension Input {
  /// Whether it must be stored in the end. For the others, somebody is told that they have failed.
  fileprivate var isRetried: Bool {
    switch self {
    case .transfer(_, .naming), .transfer(_, .named), .transfer(_, .renamed): false
    case .connected, .disconnected, .received, .offerEnded, .transfer, .acceptFailed: true
    default: false
    }
  }
}
