import Testing

@testable import ChatCore
@testable import ChatStore
@testable import EarshotCore
@testable import EngineSimulation

/// Real cores that share the room +team, joined by bare pipes. With no engine there are no relays, so whatever gets
/// beyond a neighbour has been carried.
final class Team {
  final class Member {
    let name: String
    let keys: CheapCryptography
    let id: PeerID
    let disk: SimulatedDisk
    var core: ChatCore!
    var capabilities = Capabilities.chat
    /// What it sends to a peer in place of each record.
    var tamper: ((Record, _ to: Member) -> [Record])?
    var news: [String] = []
    var uploads: [Transfer] = []
    fileprivate var timers: [Timer: Int] = [:]

    fileprivate init(_ name: String, key: [UInt8]) throws {
      (self.name, keys, disk) = (name, CheapCryptography(publicKey: key), try SimulatedDisk())
      id = keys.id
    }

    var room: Room { core.directory.rooms[0] }

    var history: [HistoryEntry] {
      var entries: [HistoryEntry] = []
      try? HistoryTable(disk.database, of: .room(room)).forEach { entries.append($0) }
      return entries
    }

    var texts: [String] { history.map(\.text) }
    var memberNames: [String] { core.directory.summary(of: room).members.map(\.name).sorted() }
  }

  var random: SeededRandom
  private(set) var members: [Member] = []
  /// Sees each record that arrives.
  var onAir: ((Record, _ from: Member, _ to: Member) -> Void)?
  private var now = Instant(nanoseconds: 0)
  private var steps = TimerQueue<() -> Void>()
  /// Each has a number of its own, so that what was under way is lost with it.
  private var links: [Set<PeerID>: Int] = [:]
  private var counter = 0

  /// Nobody is in reach of anybody yet. With `isOld`, the room is as the first release has left it.
  init(of count: Int, seed: Int = 1, sharesHistory: Bool = false, isOld: Bool = false) throws {
    random = SeededRandom(seed)
    for number in 0..<count { members.append(try Member("m\(number)", key: random.bytes(32))) }
    let creator = members[0]
    if isOld {
      _ = try creator.disk.database.rooms.add(RoomID(digest: random.bytes(16)), name: "team", status: .member)
    } else {
      try start(creator)
      ask(creator, sharesHistory ? .room(name: "team", .createSharingHistory) : .createRoom(name: "team"))
    }
    let id = try creator.disk.database.rooms.all()[0].id
    for member in members {
      let database = member.disk.database
      var room = try database.rooms.room(id) ?? database.rooms.add(id, name: "team", status: .member)
      room.inviter = member === creator ? nil : creator.id
      try database.rooms.store(room)
      for other in members where other !== member {
        var row = ChatModel.Member(try database.peers.add(other.id, name: other.name))
        (row.epoch, row.knowsUs, row.inviter) = (1, true, other === creator ? nil : creator.id)
        try database.rooms.store(row, in: room)
      }
      try start(member)
    }
  }

  subscript(number: Int) -> Member { members[number] }

  /// Somebody new becomes the inviter's contact and joins. The two stay in reach.
  func admit(by inviter: Member, named name: String? = nil) throws -> Member {
    let newcomer = try Member(name ?? "m\(members.count)", key: random.bytes(32))
    members.append(newcomer)
    try newcomer.disk.database.peers.addContact(inviter.id, name: inviter.name, code: "1")
    try inviter.disk.database.peers.addContact(newcomer.id, name: newcomer.name, code: "1")
    try start(newcomer)
    link(inviter, newcomer)
    let peer = NamedPeer(id: newcomer.id, name: newcomer.name, isContact: true)
    post(.invite(peer, room: inviter.room.name, note: "", timeout: .seconds(1)), to: inviter)
    run(for: 0.5)
    ask(newcomer, .accept("+\(inviter.room.name)", code: nil))
    run(for: 0.5)
    return newcomer
  }

  @discardableResult
  func ask(_ member: Member, _ request: Request) -> Reply? { post(.request(request), to: member) }

  /// Returns its ID.
  @discardableResult
  func say(_ text: String, as member: Member, lifetime: Double? = nil) -> String? {
    let reply = ask(member, .send(to: "+\(member.room.name)", drafts: [Draft(text: text)], lifetime: lifetime))
    return if case .queued(_, let tickets)? = reply { tickets[0].id } else { nil }
  }

  func link(_ one: Member, _ other: Member) {
    guard one !== other, links[[one.id, other.id]] == nil else { return }
    counter += 1
    links[[one.id, other.id]] = counter
    for (member, peer) in [(one, other), (other, one)] {
      post(.peer(PeerReport(id: peer.id, name: nil, state: .connected, via: .fast, addresses: [])), to: member)
      post(.connected(peer.id, .rooms), to: member)
    }
  }

  func unlink(_ one: Member, _ other: Member) {
    guard links.removeValue(forKey: [one.id, other.id]) != nil else { return }
    for (member, peer) in [(one, other), (other, one)] {
      post(.peer(PeerReport(id: peer.id, name: nil, state: .away, via: nil, addresses: [])), to: member)
      post(.disconnected(peer.id, .rooms, .lost), to: member)
    }
  }

  func neighbours(of member: Member) -> [Member] { members.filter { links[[$0.id, member.id]] != nil } }

  func meet(_ one: Member, _ other: Member, for seconds: Double = 4) {
    link(one, other)
    run(for: seconds)
    unlink(one, other)
  }

  func crash(_ member: Member) throws {
    for other in neighbours(of: member) { unlink(member, other) }
    try start(member)
  }

  func run(for seconds: Double) {
    let end = now + .seconds(seconds)
    while let next = steps.nextDeadline, next <= end {
      now = max(now, next)
      steps.popDue(at: now)?()
    }
    now = end
  }

  /// As if `sender` had sent them.
  func deliver(_ records: [Record], from sender: Member, to member: Member) {
    for record in records { onAir?(record, sender, member) }
    for batch in Incoming.batches(of: Record.pack(records).map { (sender.id, "tcp", $0) }, in: .rooms) {
      post(.received(batch), to: member)
    }
  }

  private func start(_ member: Member) throws {
    member.timers = [:]
    member.core = try ChatCore(
      database: member.disk.database, id: member.id, settings: Settings(defaultName: member.name),
      random: SeededRandom(random.int(0...Int.max)), cryptography: member.keys)
    post(.start, to: member)
  }

  @discardableResult
  func post(_ input: Input, to member: Member) -> Reply? {
    var reply: Reply?
    for effect in member.core.handle(input, at: Time(instant: now, date: now.nanoseconds / 1_000_000)) {
      switch effect {
      case .reply(let answer): reply = answer
      case .publish(.roomNews(_, let text)), .publish(.joined(_, let text)), .notice(let text, .warning):
        member.news.append(text)
      case .notice(let text, .error), .log(let text, .error): Issue.record("\(member.name): \(text)")
      case .setTimer(let timer, let delay):
        counter += 1
        member.timers[timer] = counter
        after(delay) { [unowned self, counter] in if member.timers[timer] == counter { post(.timer(timer), to: member) }
        }
      case .upload(let transfer): member.uploads.append(transfer)
      case .open(let id):
        let peer = members.first { $0.id == id && links[[id, member.id]] != nil }
        post(.opened(id, peer?.capabilities.intersection(member.capabilities)), to: member)
      case .send(let messages, let id): send(messages.flatMap(Record.unpack), from: member, to: id)
      default: break
      }
    }
    return reply
  }

  private func send(_ records: [Record], from member: Member, to id: PeerID) {
    after(.milliseconds(random.int(5...30))) {
      [unowned self, link = links[[id, member.id]], weak core = member.core] in
      guard core === member.core, let peer = members.first(where: { $0.id == id }) else { return }
      let arrives = link != nil && links[[id, member.id]] == link
      if arrives { deliver(records.flatMap { member.tamper?($0, peer) ?? [$0] }, from: member, to: peer) }
      post(.sent(to: id, succeeded: arrives), to: member)
    }
  }

  private func after(_ delay: Duration, _ step: @escaping () -> Void) { steps.insert(step, at: now + delay) }
}
