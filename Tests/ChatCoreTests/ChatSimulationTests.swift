import Glibc
import Testing

/// `EARSHOT_TRACE=SEED` prints every input of that run, with its effects.
struct ChatSimulationTests {
  static func setting(_ name: String) -> Int? { getenv(name).flatMap { Int(String(cString: $0)) } }

  /// Returns how often each thing has happened.
  func run(_ seeds: some Sequence<Int> & Sendable) async throws -> [String: Int] {
    try await withThrowingTaskGroup(of: [String: Int].self) { group in
      for seed in seeds {
        group.addTask {
          let simulation = ChatSimulation(seed: seed)
          if Self.setting("EARSHOT_TRACE") == seed { simulation.audit.trace = { print($0) } }
          try simulation.run()
          if let fault = simulation.audit.faults.first {
            Issue.record("seed \(seed), \(simulation.audit.counts["restored backups"] ?? 0) restored: \(fault)")
          }
          return simulation.audit.counts
        }
      }
      return try await group.reduce(into: [:]) { $0.merge($1, uniquingKeysWith: +) }
    }
  }

  @Test(.enabled(if: setting("EARSHOT_SEEDS") == nil))
  func deliveredMeansStoredOnceAndInOrderAndRoomsConverge() async throws {
    let traced = Self.setting("EARSHOT_TRACE")
    let counts = try await run(traced.map { $0..<($0 + 1) } ?? 0..<200)
    #expect(traced != nil || counts.count == 9 && counts.values.allSatisfy { $0 >= 20 })
  }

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
