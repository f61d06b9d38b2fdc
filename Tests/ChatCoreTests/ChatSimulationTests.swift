import EarshotLinux
import Glibc
import Testing

/// `EARSHOT_TRACE=SEED` prints every input of that run, with its effects.
struct ChatSimulationTests {
  static func setting(_ name: String) -> Int? { getenv(name).flatMap { Int(String(cString: $0)) } }

  /// Returns how often each thing has happened. On threads of their own, or the runs would fill the concurrency pool,
  /// and the other tests' time limits would pass while they waited for it.
  func run(_ seeds: Range<Int>) async throws -> [String: Int] {
    let lanes = max(sysconf(Int32(_SC_NPROCESSORS_ONLN)), 1)
    return try await withThrowingTaskGroup(of: [String: Int].self) { group in
      for lane in 0..<lanes {
        group.addTask {
          let results = try await runBlocking { try seeds.filter { $0 % lanes == lane }.map(Self.simulate) }
          for fault in results.compactMap(\.fault) { Issue.record("\(fault)") }
          return results.reduce(into: [:]) { $0.merge($1.counts, uniquingKeysWith: +) }
        }
      }
      return try await group.reduce(into: [:]) { $0.merge($1, uniquingKeysWith: +) }
    }
  }

  static func simulate(seed: Int) throws -> (counts: [String: Int], fault: String?) {
    let simulation = ChatSimulation(seed: seed)
    if setting("EARSHOT_TRACE") == seed { simulation.audit.trace = { print($0) } }
    try simulation.run()
    let counts = simulation.audit.counts
    return (
      counts, simulation.audit.faults.first.map { "seed \(seed), \(counts["restored backups"] ?? 0) restored: \($0)" }
    )
  }

  @Test(.enabled(if: setting("EARSHOT_SEEDS") == nil))
  func deliveredMeansStoredOnceAndInOrderAndRoomsConverge() async throws {
    let traced = Self.setting("EARSHOT_TRACE")
    let counts = try await run(traced.map { $0..<($0 + 1) } ?? 0..<200)
    #expect(traced != nil || counts.count == 9 && counts.values.allSatisfy { $0 >= 20 }, "\(counts)")
  }

  /// In this run a member lacks a newcomer whom everybody else knows of.
  @Test func aRosterThatLacksAMemberIsCompleted() throws { #expect(try Self.simulate(seed: 1106).fault == nil) }

  @Test func aSeedRepeatsExactly() throws {
    let traces = try (0..<2).map { _ in
      var trace: [[UInt8]] = []
      let simulation = ChatSimulation(seed: 3)
      // Sets are printed in any order.
      simulation.audit.trace = { trace.append($0.utf8.sorted()) }
      try simulation.run()
      return trace
    }
    #expect(traces[0].count > 100 && traces[0] == traces[1])
  }

  @Test(.enabled(if: setting("EARSHOT_SEEDS") != nil))
  func theSameHoldsForAMillionMessages() async throws {
    var (counts, seeds): ([String: Int], Int) = ([:], 0)
    while counts["direct messages", default: 0] + counts["room messages", default: 0] < 1_000_000 {
      counts.merge(try await run(seeds..<(seeds + 500)), uniquingKeysWith: +)
      seeds += 500
    }
    print("\(seeds) runs:", counts.sorted { $0.key < $1.key }.map { "\($1) \($0)" }.joined(separator: ", "))
  }
}
