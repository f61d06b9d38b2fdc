import EarshotCore
import EarshotTransport
import Testing

@testable import EarshotBluetooth

struct ScanScheduleTests {
  private let start: Instant = Instant(nanoseconds: 0)

  private func timeScanningInAnHour(_ rhythm: ScanRhythm) -> Duration {
    var schedule = ScanSchedule()
    var now = start
    var scanned = Duration.zero
    while now < start + .seconds(3600) {
      switch schedule.next(.background, rhythm, now: now) {
      case .scan(let length):
        scanned += length
        now = now + length
      case .rest(let pause): now = now + (pause ?? .seconds(3600))
      case .endRound: break
      }
    }
    return scanned
  }

  @Test(arguments: [[ScanRhythm.inquiryAlone], [.lowEnergy, .inquiryBesideLowEnergy]])
  func backgroundScanningTakesUnderATenthOfTheTime(rhythms: [ScanRhythm]) {
    #expect((.seconds(300) ... .seconds(360)).contains(rhythms.map(timeScanningInAnHour).reduce(.zero, +)))
  }

  @Test func aRoundThatGaveWayToADialCarriesOn() {
    var schedule = ScanSchedule()
    func next(_ search: Presence.Search, at seconds: Int) -> ScanSchedule.Step {
      schedule.next(search, .inquiryAlone, now: start + .seconds(seconds))
    }
    #expect(next(.background, at: 0) == .scan(for: .seconds(5)))
    #expect(next(.off, at: 2) == .rest(for: nil))
    #expect(next(.background, at: 30) == .scan(for: .seconds(3)))
    #expect(next(.background, at: 33) == .endRound)
    #expect(next(.background, at: 35) == .rest(for: .seconds(48)))
    #expect(next(.eager, at: 35) == .scan(for: .milliseconds(10_240)))
  }
}

struct SightingTests {
  @Test func aPeerIsLostAfterTwoRoundsMissIt() {
    var table = SightingTable()
    #expect(table.hear(Sighting(address: "here")) == [.sighted(Sighting(address: "here"))])
    #expect((0..<4).map { _ in table.endRound() } == [[], [], [.lost(address: "here")], []])
  }

  @Test func aFloodOfAddressesIsBounded() {
    var table = SightingTable()
    for number in 1...1000 { _ = table.hear(Sighting(address: "\(number)")) }
    #expect(table.loseAll().count == SightingTable.capacity)
  }

  @Test(arguments: [true, false])
  func aDeviceWithAStaleListCountsOnlyIfNobodyElseScanned(wasAlone: Bool) throws {
    let uuid = ServiceUUID(try ServiceType("test"))
    var inquiry = Inquiry(uuid: uuid)
    func hear(_ number: Int, _ uuids: [String]) throws -> [Sighting] {
      inquiry.read(.heard(Device(address: try address(number), adapterPath: "", uuids: uuids)))
    }
    #expect(try hear(1, ["another service"]).isEmpty)
    #expect(try hear(2, []).isEmpty)
    #expect(try hear(3, [uuid.text]) == [Sighting(address: "00:00:5E:00:00:03")])
    #expect(inquiry.read(.stopped(wasAlone: wasAlone)) == (wasAlone ? [Sighting(address: "00:00:5E:00:00:01")] : []))
    #expect(inquiry.read(.stopped(wasAlone: true)).isEmpty)
  }
}
