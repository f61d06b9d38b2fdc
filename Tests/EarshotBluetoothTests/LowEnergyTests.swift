import EarshotCore
import Testing

@testable import EarshotBluetooth

struct LowEnergyNamingTests {
  @Test(arguments: [
    "00:00:5E:00:53:01", "00:00:5E:00:53:01/131", "00:00:5E:00:53:01/random", "00:00:5E:00:53:01/255/random",
  ])
  func anAddressReadsBack(text: String) {
    #expect(LEAddress(text, usualPSM: 200)?.text(usualPSM: 200) == text)
  }

  @Test(arguments: ["", "/", "/127", "/256", "/x", "/random/131", "/131/131", "/131/random/"])
  func aBadAddressIsRefused(suffix: String) {
    #expect(LEAddress(suffix.isEmpty ? "" : "00:00:5E:00:53:01" + suffix, usualPSM: 200) == nil)
  }

  @Test func theAdvertHasTheDocumentedBytes() throws {
    let id = PeerID(digest: Array(1...32))
    let data = AdvertData(psm: ServiceUUID(try ServiceType("contract")).usualPSM, id: id, name: try DisplayName("A"))
    #expect(data.bytes == [1, 0xF5, 1, 2, 3, 4, 0xE4, 0x0C, 0x29, 0x2C])
    #expect(AdvertData(data.bytes) == data)
    #expect(AdvertData([2] + data.bytes.dropFirst())?.idPrefix == [])
    #expect(AdvertData(Array(data.bytes.dropLast())) == nil)
    #expect(AdvertData([1, 0x7F] + data.bytes.dropFirst(2)) == nil)
  }
}

struct EmptyGATTServerTests {
  @Test(arguments: [
    ("020502", "031700"), ("100100ffff0028", "011001000a"), ("0a2a00", "010a2a0001"), ("1801", "0118010006"),
    ("1d0300", "1e"), ("520300", nil), ("1b0300", nil), ("011001000a", nil), ("1e", nil), ("", nil),
  ])
  func everyRequestAndNothingElseIsAnswered(packet: String, answer: String?) throws {
    #expect(EmptyGATTServer.answer(to: try #require(Hex.decode(packet))).map(Hex.encode) == answer)
  }
}

struct DialPolicyTests {
  private let device: BluetoothAddress
  private var policy = RFCOMMPolicy()

  init() throws {
    device = try address(1)
    policy.lowEnergy = .whole
  }

  private func allows(_ demand: DialDemand) -> Bool { policy.objection(toDialling: device, demand) == nil }

  @Test mutating func rfcommIsDialledOnlyWhereItIsWorthAPrompt() {
    let both: Set<String> = ["rfcomm", "le"]
    #expect(!allows(DialDemand()))
    #expect(!allows(DialDemand(peerKinds: both, hasLink: true)))
    #expect(!allows(DialDemand(peerKinds: ["tcp"])))
    #expect(!allows(DialDemand(peerKinds: both, isPreferred: true)))
    #expect(allows(DialDemand(peerKinds: both, hasLink: true, isPreferred: true)))
    #expect(allows(DialDemand(peerKinds: both, hasLink: true, hasBulkData: true)))
    #expect(allows(DialDemand(peerKinds: ["rfcomm"])))
    #expect(allows(DialDemand(isRequested: true)))
    policy.lowEnergy = .down
    #expect(allows(DialDemand()))
  }

  @Test mutating func aRefusalHoldsUntilBondingChanges() {
    let demand = DialDemand(hasLink: true, isPreferred: true)
    policy.noteRefusal(by: device)
    #expect(!allows(demand))
    policy.bonded = [device]
    #expect(allows(DialDemand()))
  }

  @Test mutating func anInquiryCountsOnlyAfterLEScansHaveMissedFourAdverts() {
    policy.inquired = [device]
    #expect(!allows(DialDemand()))
    policy.noteLowEnergyRound(of: .seconds(9), hearing: [device])
    #expect(!allows(DialDemand()))
    policy.noteLowEnergyRound(of: .seconds(3), hearing: [])
    #expect(!allows(DialDemand()))
    policy.noteLowEnergyRound(of: .seconds(3), hearing: [])
    #expect(allows(DialDemand()))
    policy.noteAdvert(from: device)
    #expect(!allows(DialDemand()))
    policy.lowEnergyPeers = [device]
    policy.noteLowEnergyRound(of: .seconds(9), hearing: [])
    #expect(!allows(DialDemand()))
  }

  @Test mutating func threeEarlyDeathsInARowMoveTheDeviceToRFCOMMForAWhile() {
    var lowEnergy = LEPolicy()
    let start = Instant(nanoseconds: 0)
    func objection(after seconds: Int, _ demand: DialDemand = DialDemand()) -> String? {
      lowEnergy.objection(toDialling: device, demand, now: start + .seconds(seconds))
    }
    for _ in 1...2 { lowEnergy.noteEarlyDeath(of: device, now: start) }
    lowEnergy.noteSoundConnection(to: device)
    for _ in 1...2 { lowEnergy.noteEarlyDeath(of: device, now: start) }
    #expect(objection(after: 0) == nil && lowEnergy.failing(at: start).isEmpty)

    lowEnergy.noteEarlyDeath(of: device, now: start)
    #expect(objection(after: 14)?.contains("keep dying") == true)
    #expect(objection(after: 0, DialDemand(isRequested: true)) == nil)
    #expect(objection(after: 16) == nil)
    #expect(objection(after: 599, DialDemand(hasLink: true)) != nil)
    #expect(objection(after: 601, DialDemand(hasLink: true)) == nil)
    policy.failingLowEnergy = lowEnergy.failing(at: start)
    #expect(allows(DialDemand()))
    #expect(lowEnergy.failing(at: start + .seconds(601)).isEmpty)
  }

  @Test mutating func aBondThatAFailedDialCouldUndoIsDialledOnlyInSight() {
    (policy.bonded, policy.fragileBonds) = ([device], [device])
    #expect(!allows(DialDemand(hasLink: true)))
    policy.lowEnergyPeers = [device]
    #expect(allows(DialDemand(hasLink: true)))
    (policy.lowEnergy, policy.lowEnergyPeers, policy.failingLowEnergy) = (.down, [], [device])
    #expect(!allows(DialDemand(peerKinds: ["rfcomm"])) && allows(DialDemand(isRequested: true)))
    policy.inquired = [device]
    #expect(allows(DialDemand()))

    var lowEnergy = LEPolicy()
    let start = Instant(nanoseconds: 0)
    #expect(lowEnergy.objection(toDialling: device, DialDemand(), onlyInSight: true, now: start) != nil)
    lowEnergy.isScanning = true
    for (isAdvert, seconds, isAllowed) in [(false, 0, false), (true, 2, true), (true, 4, false)] {
      lowEnergy.noteSign(of: device, isAdvert: isAdvert, now: start)
      let now = start + .seconds(seconds)
      #expect((lowEnergy.objection(toDialling: device, DialDemand(), onlyInSight: true, now: now) == nil) == isAllowed)
    }
  }

  @Test func aSilentContactIsLeftToTheScansAfterAMinute() {
    var policy = LEPolicy()
    let start = Instant(nanoseconds: 0)
    func allows(after seconds: Int) -> Bool {
      policy.objection(toDialling: device, DialDemand(), now: start + .seconds(seconds)) == nil
    }
    #expect(allows(after: 0))
    policy.isScanning = true
    #expect(!allows(after: 0))
    policy.noteSign(of: device, isAdvert: false, now: start)
    #expect(allows(after: 59))
    #expect(!allows(after: 61))
  }
}
