import ChatCore
import Earshot
import EarshotLinux

/// Answers the calls of guests' pages. Whatever the page's process asks, it gets no further than a guest of that link.
@MainActor
final class GuestDesk {
  /// Under the time after which the page's process, or something on the way, gives up on a silent connection.
  private static let longestWait: Duration = .seconds(20)

  private let loop: Loop
  private let door: GuestDoor
  private let referee: Referee
  private var allowances: [PeerID: (writing: TokenBucket, reading: TokenBucket)] = [:]

  init(loop: Loop, door: GuestDoor, referee: Referee) { (self.loop, self.door, self.referee) = (loop, door, referee) }

  private var directory: Directory { loop.core.directory }

  func answer(_ call: GuestCall, on link: GuestLink) async -> GuestAnswer.Reply {
    // The secret keeps it apart from any key's ID, and from the same cookie on another link.
    let id = PeerID(digest: SHA256.hash(Array("guest \(link.secret) \(call.token)".utf8)))
    do {
      switch call.request {
      case .news(let cursor, let known): return .news(try await news(for: id, on: link, after: cursor, known: known))
      case .knock(let name): try door.knock(as: id, name: name, on: link)
      default:
        guard let guest = directory.guest(id) else { throw GuestRefusal.notIn }
        return try await answer(call.request, for: guest)
      }
      return .done
    } catch let refusal as GuestRefusal {
      return .refusal(refusal)
    } catch let failure as Failure where failure.kind == .refused {
      return .refusal(GuestRefusal(403, failure.message))
    } catch {
      // The cause may name the host's files, which is none of a guest's business.
      loop.log.write("cannot answer a guest: \(Failure(error))", .warning)
      return .refusal(GuestRefusal(503, "\(directory.own.name) cannot store this just now."))
    }
  }

  private func answer(_ request: GuestCall.Request, for guest: Guest) async throws -> GuestAnswer.Reply {
    let files = GuestFiles(loop: loop, guest: guest)
    func whole(_ id: String) throws -> String {
      guard id.utf8.count == 16, id.isHexadecimalID else { throw GuestRefusal(400, "An ID is 16 hexadecimal digits.") }
      return guest.idPrefix + id
    }
    switch request {
    case .news, .knock: break
    case .leave: try door.end([guest])
    case .post(let id, let text):
      guard !text.trimmed.isEmpty else { throw GuestRefusal(400, "The message is empty.") }
      try charge(guest)
      try loop.ask(.guest(.post(by: guest, id: whole(id), text: text)))
    case .play(let move):
      try charge(guest)
      try loop.ask(.guest(.play(by: guest)))
      do {
        let game = try referee.play(move, in: directory.conversation(of: guest), as: directory.ref(guest.peer.id))
        return .game(GuestNews.Drawing(game))
      } catch let failure as Failure where failure.kind == .usage {
        throw GuestRefusal(409, "That game has ended, or the picture needs more ink than you have.")
      }
    case .beginUpload(let id, let size):
      return try files.beginUpload(whole(id), size: size) { try charge(guest) }.map { .path($0) } ?? .done
    case .finishUpload(let id, let name): try await files.finishUpload(whole(id), name: name)
    case .download(let key): return try await files.download(key)
    case .downloaded(let key): try files.noteDownload(key)
    case .cardImage(let item):
      guard let path = try files.feed.card(at: item).flatMap({ loop.feed.images.copy(of: $0.image) }) else {
        throw GuestRefusal.notFound
      }
      return .file(path: path, name: "card.png")
    }
    return .done
  }

  private func charge(_ guest: Guest, isReading: Bool = false) throws {
    if allowances.count > Guest.most { allowances = allowances.filter { directory.guest($0.key) != nil } }
    var own =
      allowances[guest.peer.id]
      ?? (TokenBucket(size: 100, refill: .milliseconds(500)), TokenBucket(size: 300, refill: .milliseconds(50)))
    defer { allowances[guest.peer.id] = own }
    guard isReading ? own.reading.take(now: Reactor.shared.now) : own.writing.take(now: Reactor.shared.now) else {
      throw GuestRefusal(429, "That is too much at once. Wait a moment.")
    }
  }

  private func news(for id: PeerID, on link: GuestLink, after start: GuestCursor?, known: GuestNews.Standing?)
    async throws -> GuestNews
  {
    if let guest = directory.guest(id) {
      door.noteVisit(of: guest)
      try charge(guest, isReading: true)
      let ids = try start.map { try loop.core.database.guests.queued(for: guest, through: $0.item) } ?? []
      if !ids.isEmpty { try loop.ask(.guest(.acknowledge(by: guest, ids: ids))) }
    }
    var (cursor, hasMore) = (start, false)
    func look() throws -> GuestNews {
      let (standing, code) = door.standing(of: id)
      var news = GuestNews(
        standing: standing, host: directory.own.name, room: directory.room(link.room.flatMap { RoomID($0) })?.name,
        expires: link.expires)
      news.code = code
      guard let guest = directory.guest(id) else { return news }
      let feed = GuestFiles(loop: loop, guest: guest).feed
      var (next, last): (GuestCursor, GuestCursor?) = (try cursor ?? feed.start(), nil)
      // Only so many readings, since everything else waits meanwhile. The page then asks again.
      for _ in 0..<20 where news.entries.isEmpty && next != last {
        last = next
        news.entries = try feed.read(after: &next)
      }
      hasMore = next != last
      (cursor, news.cursor, news.idPrefix) = (next, next, guest.idPrefix)
      news.drawing = referee.game(drawnBy: id).map(GuestNews.Drawing.init)
      return news
    }
    return try await loop.handled.wait(atMost: Self.longestWait, on: Reactor.shared) {
      let news = try look()
      // An item with nothing to show still waits for the page's acknowledgement.
      let isOwed = try directory.guest(id).flatMap { guest in
        try news.cursor.map { try !loop.core.database.guests.queued(for: guest, through: $0.item).isEmpty }
      }
      return news.standing != known || !news.entries.isEmpty || hasMore || isOwed == true ? news : nil
    } ?? look()
  }
}
