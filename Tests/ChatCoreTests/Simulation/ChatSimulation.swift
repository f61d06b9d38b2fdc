@testable import ChatCore
@testable import EngineSimulation

/// Two to twelve people who use their services at random, while links, disks and processes fail at random.
final class ChatSimulation {
  let audit = Audit()
  private let network: Simulation
  private let longestBurst: Int
  private var users: [SimulatedUser] = []
  private var messageCount = 0

  /// Long bursts are slow without optimisation, so only seeds from 500 on have them.
  init(seed: Int) { (network, longestBurst) = (Simulation(seed: seed), seed < 500 ? 5 : 30) }

  deinit { network.end() }

  func run() throws {
    let count = chance(0.1) ? int(6...12) : int(2...5)
    for number in 0..<count {
      let kinds: [LinkKind] = count <= 3 && chance(0.5) ? [.fast, .slow] : [.fast]
      users.append(try SimulatedUser("u\(number)", kinds: kinds, on: network, audit: audit))
    }
    (network.wifi.jitterMilliseconds, network.wifi.loss) = (int(0...20), chance(0.3) ? 0.05 : 0)
    network.run(for: .seconds(1))
    // People meet first, or most of a short run would pass with nobody to write to.
    anybody.ask(.request(chance(0.3) ? .room(name: "first", .createSharingHistory) : .createRoom(name: "first")))
    let restoresBackups = chance(0.25)
    audit.expectsNoFailures = !restoresBackups && chance(0.3)
    for step in 0..<(40 + 8 * count) {
      let user = anybody
      if step < 3 * count { invite(by: user) } else { act(as: user) }
      if chance(0.25) { try fail(anybody, restoresBackups: restoresBackups) }
      network.run(for: .milliseconds(chance(0.5) ? int(0...10) : int(0...600)))
    }
    try settle()
  }

  private func act(as user: SimulatedUser) {
    guard let directory = user.directory else { return }
    let chats =
      directory.contacts.map(\.id.description).sorted() + directory.rooms.filter(\.isActive).map { "+\($0.name)" }
    guard let chat = pick(chats) else { return invite(by: user) }
    switch int(0...99) {
    case ..<45:
      let drafts = (0..<(longestBurst > 5 && chance(0.001) ? Record.window + 100 : int(1...longestBurst))).map {
        Draft(text: String(messageCount + $0))
      }
      messageCount += drafts.count
      let (expires, cancels) = (givesUp(0.1), givesUp(0.1))
      guard
        case .queued(_, let tickets)? = user.ask(
          .request(.send(to: chat, drafts: drafts, lifetime: expires ? 0.3 : nil)))
      else { return }
      if expires || cancels { audit.givenUp.formUnion(tickets.map(\.id)) }
      if cancels { user.ask(.request(.cancel(id: tickets[int(0...tickets.count - 1)].id))) }
    case ..<57:
      var card = Card(caption: "a card")
      let known = try? user.disk.database.cards.latest(1, in: directory.audience(chat).conversation)
      if let old = known?.first, chance(0.8) { card.id = (try? Card(decoding: old.body).id) ?? "" }
      user.ask(.request(.sendCard(to: chat, card)))
    case ..<65:
      let reply = user.ask(
        .sendFiles(
          [SourceFile(path: "/", name: "file", size: int(1...40) << 8, entries: 1, fingerprint: "x")], to: chat,
          hashes: chat.hasPrefix("+") ? [network.random.bytes(32)] : [])
      )
      if case .files(let files)? = reply, chance(0.2) {
        network.run(for: .milliseconds(int(0...50)))
        user.ask(.request(.answerFile(id: files[0].id, .cancel)))
      }
    case ..<72 where givesUp(1): user.ask(.request(.leave(chat)))
    case ..<75: user.ask(.request(.createRoom(name: "r\(int(0...999))")))
    default: invite(by: user)
    }
  }

  private func invite(by user: SimulatedUser) {
    guard let directory = user.directory, let peer = pick(directory.everyone.sorted { $0.id < $1.id }) else { return }
    let room = chance(0.8) ? pick(directory.rooms.filter { $0.status == .member }) : nil
    user.ask(.invite(peer, room: room?.name, note: "", timeout: .seconds(5)))
  }

  private func fail(_ user: SimulatedUser, restoresBackups: Bool) throws {
    let medium = chance(0.7) ? network.wifi : network.bluetooth
    switch int(-2...10) {
    // Two who are out of each other's range need relays and carriers.
    case ..<0: for other in users where other !== user { network.setRange([user.name, other.name], chance(0.5)) }
    case 0: network.cut(medium)
    case 1: network.mute(medium, Set(users.filter { _ in chance(0.4) }.map(\.name)))
    case 2, 3: for medium in [network.wifi, network.bluetooth] { network.mute(medium, []) }
    case 4, 5:
      user.disk.isFull = true
      network.after(.milliseconds(int(10...3000))) { [disk = user.disk] in disk.isFull = false }
    case 6, 7: user.service?.effectsUntilCrash = int(0...12)
    case _ where !restoresBackups: break
    case _ where user.disk.hasBackup && chance(0.7): user.crash(restoring: true)
    default: try user.disk.backUp()
    }
  }

  /// Mends everything, and waits for as long as the slowest recovery may take.
  private func settle() throws {
    for medium in [network.wifi, network.bluetooth] { network.mute(medium, []) }
    for pair in network.apart.map({ $0.sorted() }).sorted(by: { $0.lexicographicallyPrecedes($1) }) {
      network.setRange(Set(pair), true)
    }
    network.wifi.loss = 0
    for user in users { user.service?.effectsUntilCrash = .max }
    for seconds in [5, 5, 20, 100, 100, 200, 400] {
      network.run(for: .seconds(seconds))
      if try audit.isSettled(users) { break }
      for user in users { user.considerAll() }
    }
    try audit.checkSettled(users)
  }

  private var anybody: SimulatedUser { users[int(0...users.count - 1)] }
  private func int(_ range: ClosedRange<Int>) -> Int { network.random.int(range) }
  private func chance(_ probability: Double) -> Bool { network.random.chance(probability) }
  private func givesUp(_ probability: Double) -> Bool { !audit.expectsNoFailures && chance(probability) }
  private func pick<Element>(_ choices: [Element]) -> Element? { choices.randomElement(using: &network.random) }
}
