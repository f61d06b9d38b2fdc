import EarshotCore
import Testing

@testable import EngineSimulation

struct DirectWiFiTests {
  @Test(arguments: [true, false])
  func aLongTransferMovesOverAndTheNetworkGoesWhenIdle(isAnnounced: Bool) throws {
    let field = try Field()
    let transfer = try field.send(from: field.ada, to: field.bob, isAnnounced: isAnnounced)
    field.run(seconds: 2)
    #expect(transfer.received > 100_000)
    field.run(seconds: 13)
    #expect(transfer.isDone)
    #expect(field.nodes.map(\.radio?.isHost) == [true, false])
    #expect(field.nodes.map(\.engine.directWiFiStatus.peers) == [[field.bob.id], [field.ada.id]])
    for number in 0..<45 {
      field.ada.send(number: number, to: field.bob)
      field.run(seconds: 1)
    }
    #expect(field.networks.count == 1)
    field.run(seconds: 20)
    #expect(field.networks.isEmpty && field.orderCount == 2)
    #expect(field.nodes.map(\.activeKind) == ["slow", "slow"])
    #expect(field.nodes.map(field.reason) == [nil, nil])
    #expect(field.bob.numbers == Array(0..<45))

    try field.send(from: field.bob, to: field.ada)
    field.run(seconds: 15)
    #expect(field.nodes.map(\.radio?.isHost) == [false, true])
    let (first, second) = try (#require(field.ada.radio?.orders.first), #require(field.ada.radio?.orders.last))
    #expect(first.network.key != second.network.key && first.network.name != second.network.name)
  }

  @Test(arguments: [true, false])
  func noLinkComesUpOnANetworkThatIsBeingTakenDown(isEndedByHost: Bool) throws {
    let field = try Field()
    // The other side hears of the link's end and dials again. Word of the network's end comes while that is under way.
    (field.simulation.wifi.latency, field.simulation.bluetooth.latency) = (.milliseconds(40), .milliseconds(120))
    try field.ada.engine.requestDirectWiFi(with: field.bob.id)
    field.run(seconds: 40)
    #expect(field.nodes.map(\.activeKind) == ["fast", "fast"])
    for node in field.nodes { node.dials = [] }
    try #require(field.nodes.first { $0.radio?.isHost == isEndedByHost }).engine.endDirectWiFi(with: nil)
    field.run(seconds: 0.1)
    #expect(field.nodes.flatMap(\.dials).map(\.kind) == ["fast"])
    for _ in 0..<40 {
      field.run(seconds: 0.1)
      #expect(field.nodes.map(\.activeKind) == ["slow", "slow"])
      #expect(
        !field.nodes.contains { $0.engine.linkReports.contains { $0.link != nil && $0.report.kind.name == "fast" } })
    }
  }

  @Test func aBacklogOfMessagesCountsToo() throws {
    let field = try Field()
    var count = 0
    for _ in 0..<300 where field.ada.activeKind == "slow" {
      while field.ada.send(number: count, size: 5000, to: field.bob) != nil { count += 1 }
      field.run(seconds: 0.1)
    }
    field.run(seconds: 1)
    #expect(field.ada.activeKind == "fast" && field.bob.numbers == Array(0..<count))
  }

  @Test func aShortTransferStaysOnBluetooth() throws {
    let field = try Field()
    let transfer = try field.send(3_000_000, from: field.ada, to: field.bob)
    field.run(seconds: 30)
    #expect(transfer.isDone && field.orderCount == 0)
  }

  @Test(arguments: [true, false])
  func whoeverWouldLoseANetworkIsAskedFirst(isYes: Bool) throws {
    let field = try Field()
    field.bob.radio?.connection = "home"
    let transfer = try field.send(from: field.ada, to: field.bob)
    field.run(seconds: 10)
    #expect(field.nodes.map { $0.engine.directWiFiStatus.questions.map(\.displaced) } == [[], ["home"]])
    #expect(field.nodes.map(field.reason) == ["waiting for the other side's answer", "waiting for your answer"])
    #expect(field.orderCount == 0)
    #expect(field.bob.engine.answerDirectWiFi(with: field.ada.id, isYes: isYes))
    field.run(seconds: 15)
    #expect(transfer.isDone == isYes)
    guard !isYes else { return }
    #expect(field.nodes.map(field.reason) == ["the other side said no", "you said no"])
    field.run(seconds: 90)
    try field.send(from: field.ada, to: field.bob)
    field.run(seconds: 10)
    #expect(transfer.isDone && field.orderCount == 0 && field.bob.engine.directWiFiStatus.questions.isEmpty)
  }

  @Test func aRadioThatComesIntoUseAfterTheSurveyIsNotTakenUnasked() throws {
    let field = try Field()
    try field.send(from: field.ada, to: field.bob)
    field.run(seconds: 2)
    field.bob.radio?.connection = "home"
    field.run(seconds: 15)
    #expect(field.bob.radio?.order == nil && field.bob.engine.directWiFiStatus.questions.count == 1)
  }

  @Test func aYesIsToOneNetworkOnePeerAndOneTransfer() throws {
    let field = try Field(count: 3)
    var questions: [String?] { field.bob.engine.directWiFiStatus.questions.map(\.displaced) }
    field.bob.radio?.connection = "home"
    try field.send(from: field.ada, to: field.bob)
    field.run(seconds: 6)
    field.bob.radio?.connection = "work"
    #expect(questions == ["home"] && field.bob.engine.answerDirectWiFi(with: field.ada.id, isYes: true))
    field.run(seconds: 12)
    #expect(questions == ["work"] && field.bob.engine.answerDirectWiFi(with: field.ada.id, isYes: true))
    field.run(seconds: 12)
    #expect(field.ada.engine.directWiFiStatus.peers == [field.bob.id])
    for node in [field.ada, field.nodes[2]] { try node.engine.requestDirectWiFi(with: field.bob.id) }
    field.run(seconds: 70)
    #expect(field.bob.radio?.order == nil && questions == ["work"])
  }

  @Test func aMemberCannotKeepAskingAndAfterANoAlwaysHasTo() throws {
    let field = try Field()
    try field.ada.engine.requestDirectWiFi(with: field.bob.id)
    field.run(seconds: 12)
    field.bob.engine.endDirectWiFi(with: nil)
    var questions = 0
    for _ in 0..<30 {
      field.run(seconds: 0.5)
      try field.ada.engine.requestDirectWiFi(with: field.bob.id)
      field.run(seconds: 0.5)
      if field.bob.engine.answerDirectWiFi(with: field.ada.id, isYes: false) { questions += 1 }
    }
    #expect(questions == Limits.directSteps - 2 && field.orderCount == 2)
    #expect(field.reason(of: field.ada)?.contains("too often") == true)
  }

  @Test func twoWhoNeedOneJoinThatOfTheirRoommates() throws {
    let field = try Field(count: 4)
    let (cy, di) = (field.nodes[2], field.nodes[3])
    try field.ada.engine.requestDirectWiFi(with: field.bob.id)
    field.run(seconds: 12)
    let (network, transfer) = (field.networks, try field.send(from: cy, to: di))
    field.run(seconds: 20)
    #expect(transfer.isDone && field.networks == network && field.orderCount == 4)
    field.run(seconds: 150)
    #expect(field.nodes.map { $0.radio?.network != nil } == [true, true, false, false])
  }

  @Test func withAskEvenAnUnusedRadioNeedsAYesAndSilenceIsANo() throws {
    let field = try Field()
    field.bob.engine.settings.directWiFi = .ask
    try field.send(40_000_000, from: field.ada, to: field.bob)
    field.run(seconds: 10)
    #expect(field.bob.engine.directWiFiStatus.questions.map(\.displaced) == [nil])
    field.run(seconds: 120)
    #expect(field.reason(of: field.ada) == "the question was not answered on the other side")
    #expect(field.reason(of: field.bob) == "the question was not answered on this machine")
    #expect(field.orderCount == 0 && field.bob.engine.directWiFiStatus.questions.isEmpty)
  }

  static let obstacles: [(words: String, orders: Int, change: @Sendable (Field) -> Void)] = [
    ("NetworkManager does not answer on this machine", 0, { $0.ada.radio?.fault = .noManager }),
    ("refuses the user on the other side", 0, { $0.bob.radio?.fault = .noPermission }),
    ("blocked by a switch or key on the other side", 0, { $0.bob.radio?.fault = .radioBlocked }),
    ("switched off in the settings on the other side", 0, { $0.bob.engine.settings.directWiFi = .never }),
    ("neither Wi-Fi adapter can host", 0, { for node in $0.nodes { node.radio?.canHost = false } }),
    ("neither Wi-Fi adapter can host", 2, { for node in $0.nodes { node.radio?.failsToHost = true } }),
    ("timed out on the other side", 2, { $0.bob.radio?.failsToJoin = true }),
    ("does not answer on the network", 2, { $0.simulation.wifi.firewalled = ["ada", "bob"] }),
  ]

  @Test(arguments: obstacles.indices)
  func eachFailureLeavesItOnBluetoothSaysWhyAndIsTriedOnce(index: Int) throws {
    let (field, obstacle) = (try Field(), Self.obstacles[index])
    obstacle.change(field)
    field.simulation.bluetooth.bytesPerSecond = 20_000
    let transfer = try field.send(6_000_000, from: field.ada, to: field.bob)
    field.run(seconds: 330)
    #expect(transfer.isDone && field.networks.isEmpty)
    #expect(field.orderCount == obstacle.orders)
    #expect(field.reason(of: field.ada)?.contains(obstacle.words) == true, "\(field.reason(of: field.ada) ?? "")")
  }

  @Test(arguments: [true, false])
  func theOtherSideHostsForAnAdapterThatCannot(admitsIt: Bool) throws {
    let field = try Field()
    if admitsIt { field.ada.radio?.canHost = false } else { field.ada.radio?.failsToHost = true }
    let transfer = try field.send(from: field.ada, to: field.bob)
    field.run(seconds: 18)
    #expect(transfer.isDone && field.bob.radio?.isHost == true)
  }

  @Test func whenTheHostWalksAwayBothGiveTheRadioBack() throws {
    let field = try Field()
    try field.ada.engine.requestDirectWiFi(with: field.bob.id)
    field.run(seconds: 200)
    #expect(field.ada.activeKind == "fast")
    field.simulation.setRange(["ada", "bob"], false)
    field.run(seconds: 25)
    #expect(field.networks.isEmpty && field.orderCount == 2)
    #expect(
      field.nodes.map(field.reason) == ["the other side has gone out of reach", "the network was lost on this machine"])
  }

  @Test func eitherSideEndsOneThatWasMadeByHand() throws {
    let field = try Field()
    field.ada.radio?.connection = "home"
    try field.ada.engine.requestDirectWiFi(with: field.bob.id)
    #expect(field.ada.engine.directWiFiOutcome(with: field.bob.id) == nil)
    field.run(seconds: 12)
    try #require(field.ada.engine.directWiFiOutcome(with: field.bob.id)).get()
    field.bob.engine.endDirectWiFi(with: nil)
    field.ada.send(number: 1, to: field.bob)
    field.run(seconds: 1)
    #expect(field.networks.isEmpty && field.bob.numbers == [1])
    #expect(field.reason(of: field.ada) == "the other side ended it")
  }

  @Test func aNetworkThatIsBeingTakenDownIsNotDialledEvenAfterASighting() throws {
    let field = try Field()
    try field.ada.engine.requestDirectWiFi(with: field.bob.id)
    field.run(seconds: 12)
    field.bob.engine.endDirectWiFi(with: nil)
    (field.bob.dials, field.simulation.wifi.carriesAdverts) = ([], true)
    field.simulation.advertise(field.ada)
    field.run(seconds: 2.5)
    #expect(!field.bob.dials.contains { $0.kind == "fast" })
    field.run(seconds: 2)
    #expect(field.bob.dials.contains { $0.kind == "fast" })
  }

  @Test func aStrangerCannotAsk() throws {
    let field = try Field()
    let eve = try field.simulation.add("eve")
    field.run(seconds: 5)
    #expect(throws: EarshotError.self) { try eve.engine.requestDirectWiFi(with: field.ada.id) }
    var offer = DirectOffer()
    (offer.isWanted, offer.isWilling) = (true, true)
    for (caller, surveys) in [(eve, 0), (field.bob, 1)] {
      caller.engine.inject(.direct(.offer(offer, isOpening: true)), to: field.ada.id)
      field.run(seconds: 2)
      #expect(field.ada.radio?.surveys == surveys)
    }
  }

  @Test(arguments: 0..<10)
  func crossedOffersSettleOnOneNetwork(seed: Int) throws {
    let field = try Field(seed: seed)
    try field.ada.engine.requestDirectWiFi(with: field.bob.id)
    field.simulation.run(for: .milliseconds(seed * 10))
    try field.bob.engine.requestDirectWiFi(with: field.ada.id)
    field.run(seconds: 20)
    #expect(field.networks.count == 1 && field.nodes.map(\.activeKind) == ["fast", "fast"])
  }

  @Test func aThirdAndAFourthJoinTheNetworkThatStands() throws {
    let field = try Field(count: 4)
    let (cy, di) = (field.nodes[2], field.nodes[3])
    try field.send(from: field.ada, to: field.bob)
    field.run(seconds: 15)
    let network = field.networks
    let transfers = try [field.send(from: cy, to: field.ada), field.send(from: di, to: field.bob)]
    field.run(seconds: 15)
    #expect(transfers.allSatisfy(\.isDone) && field.networks == network && field.orderCount == 4)
    // Only two guests use it now, and the host must stay for them.
    for _ in 0..<12 {
      try field.send(1_000_000, from: di, to: field.bob)
      field.run(seconds: 15)
    }
    #expect(di.radio?.network == network.first && cy.radio?.order == nil)
    field.run(seconds: 150)
    #expect(field.networks.isEmpty && field.orderCount == 4)
  }

  @Test(arguments: 0..<5)
  func twoNetworksMergeWhenTheirMembersNeedEachOther(seed: Int) throws {
    let field = try Field(count: 4, seed: seed)
    try field.ada.engine.requestDirectWiFi(with: field.bob.id)
    try field.nodes[2].engine.requestDirectWiFi(with: field.nodes[3].id)
    field.run(seconds: 15)
    #expect(field.networks.count == 2)
    try field.bob.engine.requestDirectWiFi(with: field.nodes[seed % 2 + 2].id)
    field.run(seconds: 45)
    #expect(field.networks.count == 1 && field.nodes.allSatisfy { $0.radio?.network != nil })
    #expect(field.nodes.allSatisfy { field.reason(of: $0) == nil })
  }

  @Test(arguments: 0..<12)
  func whateverHappensNobodyLosesANetworkUnaskedAndEveryRadioComesBack(seed: Int) throws {
    let field = try Field(count: 4, seed: seed)
    let simulation = field.simulation
    simulation.bluetooth.bytesPerSecond = 20_000
    var (agreed, requests): (Set<String>, [(SimulatedNode, PeerID)]) = ([], [])
    for node in field.nodes {
      node.radio?.connection = simulation.random.chance(0.4) ? "home" : nil
      (node.radio!.canHost, node.radio!.failsToHost) = (simulation.random.chance(0.8), simulation.random.chance(0.1))
    }
    for _ in 0..<40 {
      let (one, other) = (field.nodes[simulation.random.int(0...3)], field.nodes[simulation.random.int(0...3)])
      switch simulation.random.int(0...11) {
      case 0...2: _ = try? field.send(5_000_000, from: one, to: other)
      case 3, 4:
        guard (try? one.engine.requestDirectWiFi(with: other.id)) != nil else { break }
        agreed.insert(one.name)
        requests.append((one, other.id))
      case 5...7:
        for question in one.engine.directWiFiStatus.questions {
          let isYes = simulation.random.chance(0.8)
          if one.engine.answerDirectWiFi(with: question.peer, isYes: isYes), isYes { agreed.insert(one.name) }
        }
      case 8: one.engine.endDirectWiFi(with: nil)
      case 9: one.radio?.fault = simulation.random.chance(0.3) ? .radioOff : nil
      case 10: simulation.cut(simulation.random.chance(0.5) ? simulation.wifi : simulation.bluetooth)
      default: simulation.setRange([one.name, other.name], simulation.random.chance(0.7))
      }
      field.run(seconds: Double(simulation.random.int(0...8)))
      for node in field.nodes where node.radio?.connection != nil && !agreed.contains(node.name) {
        #expect(node.radio?.orders.isEmpty == true)
      }
    }
    // All that was not asked for by hand must go by itself.
    for (node, peer) in requests { node.engine.endDirectWiFi(with: peer) }
    simulation.run(for: .seconds(400))
    #expect(field.networks.isEmpty)
    #expect(field.nodes.allSatisfy { $0.engine.directWiFiStatus.questions.isEmpty })
  }
}
