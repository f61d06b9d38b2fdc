import EarshotCore

@testable import EngineSimulation

/// Members who meet over Bluetooth, each with a Wi-Fi radio and no router.
final class Field {
  /// A stream that is written and read as fast as it goes.
  final class Transfer {
    private static let piece = [UInt8](repeating: 7, count: 64 << 10)
    let size: Int
    private(set) var received = 0
    private let (sender, receiver): (SimulatedNode, SimulatedNode)
    private let outgoing: StreamChannel
    private var incoming: StreamChannel?
    private var written = 0

    init(_ size: Int, from sender: SimulatedNode, to receiver: SimulatedNode, isAnnounced: Bool) throws {
      (self.size, self.sender, self.receiver) = (size, sender, receiver)
      outgoing = try sender.engine.openStream(
        .init(purpose: .stream, name: "test"), to: receiver.id, in: SimulatedNode.session)
      if isAnnounced { outgoing.outgoing.expectedEnd = size }
    }

    var isDone: Bool { received == size }

    func step() {
      while written < size, let count = try? sender.engine.write(Self.piece.prefix(size - written), to: outgoing),
        count > 0
      {
        written += count
      }
      incoming = incoming ?? receiver.streams.popLast()
      while let incoming, let piece = try? receiver.engine.read(atMost: .max, from: incoming), !piece.isEmpty {
        received += piece.count
      }
    }
  }

  let simulation: Simulation
  private var transfers: [Transfer] = []

  var nodes: [SimulatedNode] { simulation.nodes }
  var ada: SimulatedNode { nodes[0] }
  var bob: SimulatedNode { nodes[1] }
  var networks: Set<DirectNetwork> { Set(nodes.compactMap { $0.radio?.order?.network }) }
  var orderCount: Int { nodes.map { $0.radio?.orders.count ?? 0 }.reduce(0, +) }

  init(count: Int = 2, seed: Int = 1) throws {
    simulation = Simulation(seed: seed)
    (simulation.formsGroups, simulation.wifi.carriesAdverts) = (true, false)
    for name in ["ada", "bob", "cy", "di"].prefix(count) {
      let node = try simulation.add(name)
      node.radio = SimulatedRadio()
      node.engine.settings.directWiFi = .auto
    }
    simulation.run(for: .seconds(10))
    for node in nodes.dropFirst() { try ada.invite(node) }
    simulation.run(for: .seconds(20))
  }

  deinit { simulation.end() }

  /// The default takes 100 s over Bluetooth.
  @discardableResult
  func send(_ size: Int = 20_000_000, from: SimulatedNode, to: SimulatedNode, isAnnounced: Bool = true) throws
    -> Transfer
  {
    let transfer = try Transfer(size, from: from, to: to, isAnnounced: isAnnounced)
    transfers.append(transfer)
    run(seconds: 0.2)
    return transfer
  }

  func run(seconds: Double) {
    for _ in 0..<Int(seconds * 10) {
      transfers.removeAll(where: \.isDone)
      for transfer in transfers { transfer.step() }
      simulation.run(for: .milliseconds(100))
    }
  }

  func reason(of node: SimulatedNode) -> String? { node.links.first { $0.kind == .directWiFi }?.reason }
}
