import ChatControl
import ChatStore
import Earshot
import EarshotLinux

/// Invites peers to a room. It returns once they have been asked, and their answers come later.
@MainActor
struct RoomInviter {
  static let mostMembers: Int = 256
  /// A stranger's invitation is not stored, so it lasts only this long.
  private static let strangersTime: Duration = .seconds(600)

  let browser: Browser
  let sessions: Sessions
  let directory: Directory
  let presence: Presence
  let roommates: Roommates
  let rooms: RoomDesk
  let deliveries: DeliveryWatch
  let hub: EventHub

  /// An invitation's context is otherwise a note, and no UTF-8 starts with this byte.
  static func context(for room: Room) -> [UInt8] { [0xFF] + room.id.bytes + room.name.utf8 }

  static func room(inContext context: [UInt8]) -> (id: RoomID, name: String)? {
    guard context.first == 0xFF, let id = RoomID(bytes: Array(context.dropFirst().prefix(RoomID.byteCount))) else {
      return nil
    }
    return (id, RoomName.mended(String(decoding: context.dropFirst(1 + RoomID.byteCount), as: UTF8.self)))
  }

  func invite(_ names: [String], to name: String, timeout: Duration, for caller: any Caller) async throws -> Reply {
    let room = try directory.resolveRoom(name)
    guard room.status == .member else {
      throw Failure(.usage, "you are not in +\(room.name), so you cannot invite to it")
    }
    let deadline = Reactor.shared.now + timeout
    var peers: [NamedPeer] = []
    for typed in names {
      guard let peer = try await presence.find(typed, within: max(deadline - Reactor.shared.now, .zero)) else {
        throw Failure(
          .timedOut, "nobody called \"\(typed)\" was found, so nobody is invited; `earshot peers` lists who is around")
      }
      if !directory.isMember(peer.id, of: room), !peers.contains(peer) { peers.append(peer) }
    }
    let members = directory.members(of: room)
    guard members.count(where: \.isIn) + peers.count < Self.mostMembers, members.count + peers.count < RosterEntry.limit
    else { throw Failure(.failed, "a room has at most \(Self.mostMembers) members; start another") }
    var awaited: [Int64] = []
    for peer in peers {
      let isKnown = peer.isContact || roommates.isReachableUninvited(peer.id)
      let key = try rooms.noteInvited(peer, to: room, isQueued: isKnown)
      if let key, directory.state(of: peer.id) != .away { awaited.append(key) }
      if !isKnown { try await ask(peer, to: room, until: deadline, for: caller) }
    }
    _ = try await deliveries.awaitDelivery(of: awaited.asRanges, timeout: min(timeout, .seconds(10)))
    return .rooms([directory.summary(of: directory.room(room.id) ?? room)])
  }

  /// Returns once the command has confirmed the code.
  private func ask(_ peer: NamedPeer, to room: Room, until deadline: Instant, for caller: any Caller) async throws {
    let (code, consent) = (Promise<Result<String?, any Error>>(), Promise<Bool>())
    let ref = directory.ref(peer.id)
    let invitation = Task {
      do {
        try await browser.invite(
          peer.id, to: sessions.rooms, context: Self.context(for: room), timeout: Self.strangersTime, remember: true
        ) { digits in
          code.fulfil(.success(digits))
          return (try? await consent.value()) == true
        }
        // With no code, the peer was still in the session from an earlier room.
        if code.fulfil(.success(nil)) { try rooms.noteInvited(peer, to: room, isQueued: true) }
      } catch {
        rooms.noteUnanswered(by: peer.id, in: room)
        guard !code.fulfil(.failure(error)), !Task.isCancelled else { return }
        hub.publish(.roomNews(room: room.name, "\(ref.label) has not joined +\(room.name): \(error)."))
      }
    }
    do {
      let patience = max(deadline - Reactor.shared.now, .seconds(1))
      guard let outcome = try await code.value(within: patience, on: Reactor.shared) else {
        throw Failure(.timedOut, "\(ref.label) cannot be reached; `earshot links` says why")
      }
      guard let digits = try outcome.get() else { return }
      try await caller.send(.code(ref, code: digits))
      guard case .confirm = try await caller.receive() else { throw CancellationError() }
      consent.fulfil(true)
    } catch {
      invitation.cancel()
      guard let error = error as? EarshotError else { throw error }
      throw Failure(Failure(error).kind, "cannot invite \(ref.label): \(error)")
    }
  }
}
