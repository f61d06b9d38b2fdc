import EarshotCore
import Glibc
import Testing

@testable import EngineSimulation

/// Random faults under random traffic. `EARSHOT_SEEDS` sets how many runs there are.
struct ChaosTests {
  static let seeds = 0..<(getenv("EARSHOT_SEEDS").flatMap { Int(String(cString: $0)) } ?? 250)

  static let idleFootprint = 1500

  /// What one connection was given to send.
  struct Batch {
    let channel: OutgoingChannel
    var messages: [(number: Int, end: Int)] = []
  }

  static func isOneByteRepeated(_ bytes: UnsafeRawBufferPointer) -> Bool {
    bytes.baseAddress.map { memcmp($0, $0 + 1, bytes.count - 1) } == 0
  }

  @Test(.serialized, arguments: seeds)
  func orderAndReceiptsSurviveAnything(seed: Int) throws {
    let simulation = Simulation(seed: seed)
    let nodes = [try simulation.add("ada"), try simulation.add("bob")]
    func remember(_ side: Int) {
      nodes[side].engine.remember(nodes[1 - side].peer, in: SimulatedNode.session, addresses: [])
    }
    for side in 0...1 { remember(side) }
    var batches: [[Batch]] = [[], []]
    var next = 0
    func send(from side: Int, size: Int? = nil) {
      let size = size ?? simulation.random.int(simulation.random.chance(0.05) ? 4...40_000 : 4...100)
      guard let channel = nodes[side].channel(to: nodes[1 - side]),
        let end = nodes[side].send(number: next, size: size, to: nodes[1 - side])
      else { return }
      if batches[side].last?.channel !== channel { batches[side].append(Batch(channel: channel)) }
      batches[side][batches[side].count - 1].messages.append((next, end))
      next += 1
    }

    // Now and then Bob reads nothing, while Ada offers more than two windows.
    nodes[1].reads = !seed.isMultiple(of: 100)
    for _ in 0..<120 {
      if !nodes[1].reads { send(from: 0, size: 200_000) }
      let medium = simulation.random.chance(0.6) ? simulation.wifi : simulation.bluetooth
      let side = simulation.random.int(0...1)
      switch simulation.random.int(0...39) {
      case 0...2: simulation.cut(medium)
      case 3...4: simulation.silence(medium)
      case 5...6: simulation.mute(medium, [nodes[side].name])
      case 7...12: simulation.mute(medium, [])
      case 13: nodes[side].engine.settings.preference = simulation.random.chance(0.5) ? medium.kind.medium : nil
      case 14: medium.jitterMilliseconds = simulation.random.int(0...400)
      case 15:
        // A receipt says that the library holds a message, so what is unread would go with the process.
        nodes[side].readAll(now: simulation.now)
        try simulation.restart(nodes[side], silently: simulation.random.chance(0.5))
        remember(side)
      case 16: simulation.run(for: .seconds(simulation.random.int(1...40)))
      default: for _ in 0..<simulation.random.int(1...5) { send(from: side) }
      }
      simulation.run(
        for: .milliseconds(
          simulation.random.chance(0.5) ? simulation.random.int(0...10) : simulation.random.int(0...700)))
    }
    #expect(footprint(of: nodes[0].engine) < Limits.messageWindow + Self.idleFootprint + Limits.frameBytes)
    nodes[1].reads = true
    for medium in [simulation.wifi, simulation.bluetooth] { simulation.mute(medium, []) }
    simulation.run(for: .seconds(60))
    // Preferred and jittery, Bluetooth takes minutes for the windows that Bob left unread. It must not stand still.
    func backlog() -> Int { nodes[0].channel(to: nodes[1])?.backlog ?? 0 }
    var before = Int.max
    while (1..<before).contains(backlog()) {
      #expect(nodes.contains { $0.engine.settings.preference == .bluetooth })
      before = backlog()
      simulation.run(for: .seconds(10))
    }
    for side in 0...1 { send(from: side) }
    simulation.run(for: .seconds(10))

    for side in 0...1 {
      let (sender, receiver) = (nodes[side], nodes[1 - side])
      let arrived = receiver.numbers
      #expect(zip(arrived, arrived.dropFirst()).allSatisfy(<), "once and in order")
      #expect(
        receiver.messages.map(\.bytes).allSatisfy { $0[3...].withUnsafeBytes(Self.isOneByteRepeated) })
      let got = Set(arrived)
      for batch in batches[side] {
        let delivered = batch.messages.prefix { got.contains($0.number) }
        #expect(batch.messages.dropFirst(delivered.count).allSatisfy { !got.contains($0.number) }, "no gaps")
        #expect(
          batch.messages.dropFirst(delivered.count).allSatisfy { $0.end > batch.channel.acknowledged }, "true receipts")
      }
      #expect(sender.channel(to: receiver)?.backlog == 0, "everything drains once the faults end")
      #expect(arrived.last == batches[side].last?.messages.last?.number)
      #expect(sender.links.map(\.kind.name).sorted() == ["fast", "slow"], "one link of each kind")
      #expect(footprint(of: sender.engine) < Self.idleFootprint, "the faults leave nothing behind")
      #expect(sender.links.map(\.state) == [.active, .standby])
      #expect(!sender.changes.contains("protocolViolation") && !sender.changes.contains("left"))
    }
  }
}
