import EarshotCore
import EarshotTransport
import Testing

@testable import EarshotBluetooth

struct ScanScheduleTests {
  private let start: Instant = Instant(nanoseconds: 0)

  private func timeScanningInAnHour(_ pattern: ScanPattern, savesPower: Bool) -> Duration {
    var schedule = ScanSchedule()
    var now = start
    var scanned = Duration.zero
    while now < start + .seconds(3600) {
      switch schedule.next(at: pattern.pace(.background, savesPower: savesPower), now: now) {
      case .scan(let length):
        scanned += length
        now = now + length
      case .rest(let pause): now = now + (pause ?? .seconds(3600))
      case .endRound: break
      }
    }
    return scanned
  }

  @Test(arguments: [[ScanPattern.inquiryAlone], [.lowEnergy, .inquiryBesideLowEnergy]])
  func backgroundScanningTakesUnderATenthOfTheTimeOrThreePercentToSavePower(rhythms: [ScanPattern]) {
    let totals = [false, true].map { saves in
      rhythms.map { timeScanningInAnHour($0, savesPower: saves) }.reduce(Duration.zero, +)
    }
    #expect((.seconds(300) ... .seconds(360)).contains(totals[0]))
    #expect((.seconds(80) ... .seconds(108)).contains(totals[1]))
  }

  @Test func aRoundThatGaveWayToADialCarriesOn() {
    var schedule = ScanSchedule()
    func next(_ search: Presence.Search, at seconds: Int) -> ScanSchedule.Step {
      schedule.next(at: search == .off ? nil : ScanPattern.inquiryAlone.pace(search), now: start + .seconds(seconds))
    }
    #expect(next(.background, at: 0) == .scan(for: .seconds(5)))
    #expect(next(.off, at: 2) == .rest(for: nil))
    #expect(next(.background, at: 30) == .scan(for: .seconds(3)))
    #expect(next(.background, at: 33) == .endRound(after: .seconds(5)))
    #expect(next(.background, at: 35) == .rest(for: .seconds(48)))
    #expect(next(.eager, at: 35) == .scan(for: .milliseconds(5120)))
  }
}
