import Testing

@testable import ChatCore
@testable import ChatStore
@testable import EngineSimulation

/// Members move, part, crash, misbehave and are removed, while the others write. Nothing may be lost, doubled or forged.
struct TeamSimulationTests {
  static func simulate(members count: Int, steps: Int, seed: Int) throws {
    let team = try Team(of: count, seed: seed, sharesHistory: seed.isMultiple(of: 2))
    let (honest, liars) = (Array(team.members.dropLast(count / 10 + 1)), Array(team.members.suffix(count / 10 + 1)))
    for liar in liars {
      liar.tamper = { [unowned team, unowned liar] record, _ in misbehave(record, as: liar, in: team) }
    }
    func pick(_ members: [Team.Member]) -> Team.Member { members[team.random.int(0...members.count - 1)] }
    var said: Set<String> = []
    for step in 0..<steps {
      let member = pick(team.members)
      switch team.random.int(0...19) {
      case 0: try team.crash(member)
      case 1:
        for one in team.members where team.random.chance(0.3) {
          team.neighbours(of: one).forEach { team.unlink(one, $0) }
        }
      case 2, 3, 4:
        said.insert("\(step)")
        team.say("\(step)", as: pick(honest))
      default:
        if team.neighbours(of: member).count >= 4 { team.unlink(member, pick(team.neighbours(of: member))) }
        team.link(member, pick(team.members))
      }
      team.run(for: Double(team.random.int(0...300)) / 1000)
      if step == steps / 2 { team.ask(honest[0], .room(name: "team", .remove(peer: liars[0].name))) }
      if step.isMultiple(of: 20) { checkDeliveries(among: honest) }
    }
    // The honest ones end in a line, so that most never meet.
    for member in team.members { try team.crash(member) }
    for (one, other) in zip(honest, honest.dropFirst()) { team.link(one, other) }
    team.run(for: 30)
    let order = honest[0].texts
    #expect(order.count == said.count && Set(order) == said, "seed \(seed)")
    for member in honest {
      let history = member.history
      #expect(history.map(\.text) == order && history.allSatisfy(\.missing.isEmpty), "seed \(seed), \(member.name)")
      let waiting = history.flatMap(\.deliveries).filter { peer, status in
        status != .delivered && honest.contains { $0.id == peer.id }
      }
      #expect(waiting.isEmpty && history.allSatisfy { $0.omission == nil }, "seed \(seed), \(member.name)")
      #expect(member.news.allSatisfy { $0.contains("was removed") }, "seed \(seed), \(member.name)")
      #expect(member.memberNames == team.members.map(\.name).filter { $0 != liars[0].name }.sorted(), "seed \(seed)")
    }
  }

  private static func checkDeliveries(among honest: [Team.Member]) {
    let histories = Dictionary(uniqueKeysWithValues: honest.map { ($0.id, $0.history) })
    let texts = histories.mapValues { Set($0.map(\.text)) }
    for entry in histories.values.joined() {
      #expect(entry.deliveries.allSatisfy { $1 != .delivered || texts[$0.id]?.contains(entry.text) != false })
    }
  }

  private static func misbehave(_ record: Record, as liar: Team.Member, in team: Team) -> [Record] {
    guard case .log(let room, let said) = record, team.random.chance(0.6) else { return [record] }
    switch (said, team.random.int(0...2)) {
    case (_, 0): return []
    case (.entry, 1): return [liar.rewriting(record) { $0.text = "forged" }]
    case (.receipt(let genuine), 1):
      var receipt = SignedReceipt(
        at: genuine.position, hash: genuine.hash, key: team[team.random.int(0...3)].keys.publicKey)
      receipt.signature = liar.keys.signature(of: receipt.statement)
      return [.log(room, .receipt(receipt))]
    case (.heads(let heads), 1):
      let boasts = heads.map {
        LogHead(
          author: $0.author, position: LogPosition($0.position.log, 1 << 40), hash: $0.hash, isForked: false,
          receipts: 7)
      }
      return [.log(room, .heads(boasts))]
    default: return [record, record, record]
    }
  }

  @Test(arguments: 1...4) func tenMembers(seed: Int) throws { try Self.simulate(members: 10, steps: 120, seed: seed) }

  /// It takes minutes, so it runs under `make simulate`.
  @Test(.enabled(if: ChatSimulationTests.setting("EARSHOT_SEEDS") != nil), arguments: 1...6)
  func fiftyMembers(seed: Int) throws { try Self.simulate(members: 50, steps: 600, seed: seed) }
}
