import EarshotCore
import EarshotTransport
import Testing

@testable import EarshotBluetooth

struct ScanScheduleTests {
  private let start: Instant = Instant(nanoseconds: 0)

  @Test func backgroundScanningStartsAtOnceAndTakesUnderATenthOfTheTime() {
    var schedule = ScanSchedule()
    #expect(schedule.next(.background, now: start) == .scan(for: .seconds(5)))
    var now = start
    var scanned = Duration.zero
    while now < start + .seconds(3600) {
      switch schedule.next(.background, now: now) {
      case .scan(let length):
        scanned += length
        now = now + length
      case .rest(let pause): now = now + (pause ?? .seconds(3600))
      case .endRound: break
      }
    }
    #expect((.seconds(300) ... .seconds(360)).contains(scanned))
  }

  @Test func aRoundThatGaveWayToADialCarriesOn() {
    var schedule = ScanSchedule()
    _ = schedule.next(.background, now: start)
    #expect(schedule.next(.off, now: start + .seconds(2)) == .rest(for: nil))
    #expect(schedule.next(.background, now: start + .seconds(30)) == .scan(for: .seconds(3)))
    #expect(schedule.next(.background, now: start + .seconds(33)) == .endRound)
    #expect(schedule.next(.background, now: start + .seconds(35)) == .rest(for: .seconds(48)))
    #expect(schedule.next(.eager, now: start + .seconds(35)) == .scan(for: .milliseconds(10_240)))
  }
}

struct SightingTableTests {
  private let uuid: ServiceUUID
  private var table: SightingTable

  init() throws {
    uuid = ServiceUUID(try ServiceType("test"))
    table = SightingTable(uuid: uuid)
  }

  private mutating func hear(_ number: Int, uuids: [String]) throws -> [DiscoveryEvent] {
    table.apply(.heard(Device(address: try address(number), adapterPath: "", uuids: uuids)))
  }

  @Test mutating func aPeerIsLostAfterTwoRoundsMissIt() throws {
    #expect(try hear(1, uuids: [uuid.text]) == [.sighted(Sighting(address: "00:00:5E:00:00:01"))])
    let rounds = (0..<4).map { _ in table.apply(.roundEnded) }
    #expect(rounds == [[], [], [.lost(address: "00:00:5E:00:00:01")], []])
  }

  @Test(arguments: [true, false])
  mutating func aDeviceWithAStaleListCountsOnlyIfNobodyElseScanned(wasAlone: Bool) throws {
    #expect(try hear(1, uuids: ["another service"]).isEmpty)
    #expect(try hear(2, uuids: []).isEmpty)
    let events = table.apply(.stopped(wasAlone: wasAlone))
    #expect(events == (wasAlone ? [.sighted(Sighting(address: "00:00:5E:00:00:01"))] : []))
    #expect(table.apply(.stopped(wasAlone: true)).isEmpty)
  }

  @Test mutating func aFloodOfAddressesIsBounded() throws {
    for number in 1...1000 { _ = try hear(number, uuids: [uuid.text]) }
    #expect(table.loseAll().count == SightingTable.capacity)
  }
}
