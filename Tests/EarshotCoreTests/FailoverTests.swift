import EarshotCore
import Testing

@testable import EngineSimulation

struct FailoverTests {
  let simulation = Simulation()

  /// Sends ten messages a second, and returns the worst delay among them.
  func stream(_ numbers: Range<Int>, from sender: SimulatedNode, to receiver: SimulatedNode) -> Duration {
    var sentAt: [Instant] = []
    for number in numbers {
      sentAt.append(simulation.now)
      sender.send(number: number, to: receiver)
      simulation.run(for: .milliseconds(100))
    }
    simulation.run(for: .seconds(3))
    #expect(receiver.numbers == Array(0..<numbers.upperBound))
    return zip(sentAt, receiver.messages.suffix(numbers.count)).map { $1.at - $0 }.max() ?? .zero
  }

  @Test func theBestLinkCarriesTheTrafficAndTheOtherStandsBy() throws {
    let (ada, _) = try simulation.connectedPair()
    #expect(ada.links.map(\.state) == [.active, .standby])
    #expect(ada.links.map(\.kind.name) == ["fast", "slow"])
    #expect(ada.links.map(\.reason) == ["the fastest link that works", "slower than Wi-Fi"])
  }

  @Test func oneSidesPreferenceMovesBothDirections() throws {
    let (ada, bob) = try simulation.connectedPair()
    ada.engine.settings.preference = .bluetooth
    simulation.run(for: .seconds(1))
    #expect([ada.activeKind, bob.activeKind] == ["slow", "slow"])
    #expect(ada.links.first?.reason == "you prefer Bluetooth")
    #expect(bob.links.first?.reason == "the other side prefers Bluetooth")
  }

  @Test(arguments: [nil, Medium.bluetooth])
  func aSilentDeathCostsUnderAQuarterOfASecondAndTheLinkIsTakenAgain(preference: Medium?) throws {
    let (ada, bob) = try simulation.connectedPair()
    ada.engine.settings.preference = preference
    let (better, worse) =
      preference == nil ? (simulation.wifi, simulation.bluetooth) : (simulation.bluetooth, simulation.wifi)
    _ = stream(0..<20, from: ada, to: bob)
    simulation.silence(better)
    #expect(stream(20..<300, from: ada, to: bob) < .milliseconds(250))
    #expect(bob.messages.last?.via == worse.kind.name)
    #expect(ada.links.first?.reason.hasPrefix("\(better.kind.title) stopped answering") == true)
    simulation.mute(better, [])
    #expect(stream(300..<400, from: ada, to: bob) < .milliseconds(250))
    #expect(bob.messages.last?.via == better.kind.name)
    #expect(ada.changes == ["connected"])
  }

  @Test func theFirstMessageAfterAQuietMinuteIsNoLater() throws {
    let (ada, bob) = try simulation.connectedPair()
    simulation.run(for: .seconds(60))
    simulation.silence(simulation.wifi)
    #expect(stream(0..<1, from: ada, to: bob) < .milliseconds(250))
  }

  @Test(arguments: ["ada", "bob"])
  func aLinkThatDiesInOneDirectionIsLeft(muted: String) throws {
    let (ada, bob) = try simulation.connectedPair()
    simulation.mute(simulation.wifi, [muted])
    #expect(stream(0..<50, from: ada, to: bob) < .seconds(3))
    #expect(ada.activeKind == "slow")
    #expect(ada.channel(to: bob)?.backlog == 0)
  }

  @Test(arguments: 1...3)
  func jitterAndLossCauseAtMostTwoSwitchesInTenMinutes(seed: Int) throws {
    simulation.random = SeededRandom(seed)
    (simulation.wifi.jitterMilliseconds, simulation.wifi.loss) = (100, 0.01)
    let (ada, bob) = try simulation.connectedPair()
    _ = stream(0..<6000, from: ada, to: bob)
    print("needless switches: \(ada.activations.count)")
    #expect(ada.activations.count <= 2)
  }

  @Test func aFlappingLinkIsTakenBackEverMoreReluctantly() throws {
    let (ada, bob) = try simulation.connectedPair()
    var waits: [Int] = []
    for _ in 0..<4 {
      simulation.silence(simulation.wifi)
      ada.send(number: 0, to: bob)
      simulation.run(for: .seconds(2))
      simulation.mute(simulation.wifi, [])
      let start = simulation.now
      while ada.activeKind != "fast", simulation.now - start < .seconds(60) { simulation.run(for: .milliseconds(250)) }
      waits.append(Int((simulation.now - start).components.seconds))
    }
    #expect(waits == [1, 2, 4, 8])
  }

  @Test func aFlappingLinkDelaysNothingThoughItEarnsPatience() throws {
    let (ada, bob) = try simulation.connectedPair()
    var sentAt: [Instant] = []
    for tenths in [3, 30, 6, 30, 11, 30, 14, 30, 25, 90].enumerated() {
      if tenths.offset.isMultiple(of: 2) {
        simulation.silence(simulation.wifi)
      } else {
        simulation.mute(simulation.wifi, [])
      }
      for _ in 0..<tenths.element {
        ada.send(number: sentAt.count, to: bob)
        sentAt.append(simulation.now)
        simulation.run(for: .milliseconds(100))
      }
    }
    #expect(bob.numbers == Array(sentAt.indices))
    #expect(zip(sentAt, bob.messages).allSatisfy { $1.at - $0 < .milliseconds(250) })
  }

  @Test(arguments: [(100, "slow"), (Limits.hedgedBytes, "fast")])
  func aShortStallSendsASmallMessageOnStandbyWithoutASwitch(size: Int, via: String) throws {
    let (ada, bob) = try simulation.connectedPair()
    simulation.silence(simulation.wifi)
    ada.send(number: 0, size: size, to: bob)
    simulation.run(for: .milliseconds(150))
    simulation.mute(simulation.wifi, [])
    simulation.run(for: .seconds(2))
    #expect(bob.numbers == [0] && bob.messages.last?.via == via)
    #expect(ada.activations.isEmpty && bob.activations.isEmpty)
  }

  @Test func anOutageOfEveryLinkLosesNothing() throws {
    let (ada, bob) = try simulation.connectedPair()
    for medium in [simulation.wifi, simulation.bluetooth] { simulation.silence(medium) }
    for number in 0..<50 { ada.send(number: number, to: bob) }
    simulation.run(for: .seconds(22))
    #expect(ada.state(of: bob) == .reconnecting)
    simulation.mute(simulation.wifi, [])
    simulation.run(for: .seconds(9))
    #expect(bob.numbers == Array(0..<50))
    #expect(ada.changes == ["connected", "reconnecting", "resumed"])
  }

  @Test func aLongOutageEndsTheConnectionAndFailsWhatWasUnacknowledged() throws {
    let (ada, bob) = try simulation.connectedPair()
    for medium in [simulation.wifi, simulation.bluetooth] { simulation.silence(medium) }
    let channel = try #require(ada.channel(to: bob))
    ada.send(number: 0, to: bob)
    simulation.run(for: .seconds(40))
    #expect(ada.changes == ["connected", "reconnecting", "lost"])
    #expect(channel.failure?.code == .notConnected && channel.acknowledged == 0)
  }

  @Test func aReaderThatPausesStopsTheSenderAtOneWindow() throws {
    let (ada, bob) = try simulation.connectedPair()
    bob.reads = false
    var sent = 0
    for _ in 0..<30 {
      while ada.send(number: sent, size: 1 << 20, to: bob) != nil { sent += 1 }
      simulation.run(for: .seconds(1))
    }
    #expect(bob.unread.last?.channel.received == Limits.messageWindow)
    #expect(ada.activations.isEmpty, "a full window is no fault of the link")
    bob.reads = true
    simulation.run(for: .seconds(2))
    #expect(sent <= 8 && bob.numbers == Array(0..<sent))
  }

  @Test func aLargeMessageFillsASlowLinkWithoutMakingItSuspect() throws {
    let (ada, bob) = try simulation.connectedPair(kinds: [.slow])
    let start = simulation.now
    ada.send(number: 0, size: 1_000_000, to: bob)
    simulation.run(for: .seconds(10))
    #expect(try #require(bob.messages.first).at - start < .milliseconds(5300))
    #expect(ada.activations.isEmpty && bob.activations.isEmpty)
  }
}
