import EarshotCore
import EarshotTransport
import Testing

@testable import EarshotBluetooth

/// LE rounds as the scanner runs them, on a controller that reports a device once in a round.
private struct ScanSimulation {
  /// BlueZ's time to stop and start, and an inquiry that takes its turn.
  private static let (gap, inquiry) = (Duration.milliseconds(150), Duration.milliseconds(2750))
  private static let tick = Duration.milliseconds(10)

  var table = SightingTable()
  var now = Instant(nanoseconds: 0)
  var losses: [Instant] = []
  private var nextInquiry = Instant(nanoseconds: 0)

  mutating func run(_ search: Presence.Search, for span: Duration, isAudible: (Instant) -> Bool) {
    let end = now + span
    while now < end {
      let start = now
      var wasHeard = false
      while now - start < table.pace(of: .lowEnergy, search).round {
        now = now + Self.tick
        guard !wasHeard, isAudible(now) else { continue }
        wasHeard = true
        _ = table.hear(Sighting(address: "peer"), now: now)
      }
      let lostAfter = ScanPattern.lowEnergy.pace(search).lostAfter
      if !table.endRound(of: now - start, lostAfter: lostAfter, now: now).isEmpty { losses.append(now) }
      let rest = table.pace(of: .lowEnergy, search).rest
      now = now + rest + Self.gap
      if search == .eager, rest > .zero, now >= nextInquiry {
        now = now + Self.inquiry
        nextInquiry = now + ScanPattern.inquiryBesideLowEnergy.eager.rest
      }
    }
  }
}

struct SightingTests {
  private let start = Instant(nanoseconds: 0)

  private func isMultiple(_ time: Instant, ofMilliseconds period: Int64) -> Bool {
    time.nanoseconds / 1_000_000 % period == 0
  }

  @Test(arguments: [Presence.Search.background, .eager])
  func aPeerStaysForAnHourWhileThreeAdvertsInFourAreLostAtRandom(search: Presence.Search) {
    var simulation = ScanSimulation()
    var state: UInt64 = 1
    simulation.run(search, for: .seconds(3600)) { time in
      guard isMultiple(time, ofMilliseconds: 200) else { return false }
      state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
      return state >> 62 == 0
    }
    #expect(simulation.losses.isEmpty && Array(simulation.table.addresses) == ["peer"])
  }

  @Test(arguments: [Presence.Search.background, .eager])
  func aSlowAdvertiserStaysForAnHourWhileEveryFourthAdvertIsHeard(search: Presence.Search) {
    var simulation = ScanSimulation()
    simulation.run(search, for: .seconds(3600)) { isMultiple($0, ofMilliseconds: 4 * 1280) }
    #expect(simulation.losses.isEmpty && Array(simulation.table.addresses) == ["peer"])
  }

  @Test(arguments: [200, 1280, 4 * 1280] as [Int64])
  func whileSomebodyLooksAPeerThatHasGoneIsLostWithinFifteenSeconds(period: Int64) {
    for departure in stride(from: 10_000, to: 30_000, by: 370).map({ start + .milliseconds($0) }) {
      var simulation = ScanSimulation()
      simulation.run(.eager, for: .seconds(60)) { $0 < departure && isMultiple($0, ofMilliseconds: period) }
      #expect(simulation.losses.map { $0 > departure && $0 - departure <= .seconds(15) } == [true])
    }
  }

  @Test func aFloodOfAddressesIsBounded() {
    var table = SightingTable()
    for number in 1...1000 {
      _ = table.hear(Sighting(address: "\(number)"), now: start)
      table.expect("caller \(number)")
    }
    #expect(table.loseAll().count == SightingTable.capacity)
  }

  @Test func anInquiryTrustsAFreshListAndAsksAComputerWithAStaleOne() throws {
    let uuid = ServiceUUID(try ServiceType("test"))
    var inquiry = Inquiry(uuid: uuid)
    func hear(_ number: Int, _ uuids: [String], isStale: Bool, deviceClass: Int = 0x10C, at seconds: Int = 0) throws
      -> Bool
    {
      let device = Device(
        address: try address(number), adapterPath: "", uuids: uuids, mayHaveStaleServices: isStale,
        deviceClass: deviceClass)
      return inquiry.hear(device, now: start + .seconds(seconds))
    }
    #expect(try hear(1, [uuid.text], isStale: false))
    #expect(try !hear(2, ["another service"], isStale: false))
    #expect(try !hear(3, [], isStale: true, deviceClass: 0x240404))  // a headset
    #expect(try !hear(4, [uuid.text], isStale: true))
    #expect(try [inquiry.nextQuestion(), inquiry.nextQuestion()] == [address(4), nil])

    inquiry.noteAnswer(of: try address(4), hasService: true, now: start)
    #expect(try hear(4, [], isStale: true, at: 1) && inquiry.nextQuestion() == nil)
    #expect(try hear(4, [], isStale: true, at: 6) && inquiry.nextQuestion() == address(4))
    inquiry.noteAnswer(of: try address(4), hasService: nil, now: start + .seconds(6))
    #expect(try hear(4, [], isStale: true, at: 7))
    #expect(try hear(5, [uuid.text], isStale: true, deviceClass: 0x20C) && inquiry.nextQuestion() == nil)  // a phone
  }
}
