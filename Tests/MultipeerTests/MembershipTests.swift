import Earshot
import EarshotTesting
import Testing

@testable import MultipeerConnectivity

struct MembershipTests {
  let network = MemoryNetwork()

  @Test func anInvitationLeadsThroughEachCallbackInOrder() async throws {
    let (ada, bob) = (App("ada", on: network), App("bob", on: network, info: ["game": "go"]))
    ada.start()
    bob.start()
    try await ada.invite(bob, context: Data([7]))
    ada.browser.invitePeer(bob.peer, to: ada.session, withContext: nil, timeout: .nan)
    try await ada.waitUntilConnected(to: bob)
    #expect(ada.record.log == ["found bob", "certificate of bob", "bob connecting", "bob connected"])
    #expect(bob.record.log == ["found ada", "invited by ada", "certificate of ada", "ada connecting", "ada connected"])
    #expect(ada.record.found == [bob.peer: ["game": "go"]] && bob.record.found == [ada.peer: nil])
    #expect(bob.record.contexts == [Data([7])])
    #expect(ada.record.certificates.map { PeerKey(bytes: Array($0)).id } == [bob.peer.id])
    #expect(ada.session.connectedPeers == [bob.peer])
  }

  @Test(arguments: [false, nil]) func aDeclineAndSilenceEndAsNotConnected(answer: Bool?) async throws {
    let (ada, bob) = (App("ada", on: network), App("bob", on: network))
    bob.accepts = answer
    try await ada.invite(bob, timeout: answer == nil ? 0.2 : 0)
    try await ada.hears("bob notConnected")
    #expect(!ada.record.log.contains("bob connecting"))
    bob.accepts = true
    try await ada.invite(bob)
    try await ada.waitUntilConnected(to: bob)
  }

  /// Whichever of the two has the lower ID, one yes is enough.
  @Test(arguments: [true, false, nil], 0..<4) func bothSidesMayInviteAtOnce(bobsAnswer: Bool?, round: Int) async throws
  {
    let (ada, bob) = (App("ada", on: network), App("bob", on: network))
    bob.accepts = bobsAnswer
    ada.onAnswer = { [unowned ada] in ada.advertiser.stopAdvertisingPeer() }
    for app in [ada, bob] {
      app.invitesOnSight = true
      app.start()
    }
    try await ada.waitUntilConnected(to: bob)
    try ada.session.send(Data([1]), toPeers: [bob.peer], with: .reliable)
    try await bob.hears("data")
    for (app, other) in [(ada, "bob"), (bob, "ada")] {
      #expect(app.record.log.first == "found \(other)")
      #expect(
        app.record.log.drop { $0 != "\(other) connected" }.filter { $0.hasPrefix(other) } == ["\(other) connected"])
    }
  }

  @Test(arguments: [true, false]) func aRefusedCertificateKeepsThePeerOut(byInviter: Bool) async throws {
    let (ada, bob) = (App("ada", on: network), App("bob", on: network))
    (byInviter ? ada : bob).trusts = { _ in false }
    try await ada.invite(bob)
    try await ada.hears("bob notConnected")
    #expect(!(ada.record.log + bob.record.log).contains { $0.hasSuffix(" connected") })
  }

  @Test(arguments: [true, false]) func membersMeetEachOtherIfTheirCertificatesPass(isTrusted: Bool) async throws {
    let (ada, bob) = try await App.pair(on: network)
    let cy = App("cy", on: network)
    bob.trusts = { _ in isTrusted }
    try await ada.invite(cy)
    try await bob.hears(isTrusted ? "cy connected" : "cy notConnected")
    #expect(bob.record.log.contains("certificate of cy"))
    #expect(bob.session.connectedPeers == (isTrusted ? [ada.peer, cy.peer] : [ada.peer]))
  }

  @Test func aSessionDeliversWhatWasSentBeforeItsGoodbyeAndCanBeUsedAgain() async throws {
    let (ada, bob) = try await App.pair(on: network)
    for _ in 0..<10 { try ada.session.send(noise(1 << 20), toPeers: [bob.peer], with: .reliable) }
    ada.session.disconnect()
    #expect(ada.session.connectedPeers.isEmpty)
    try await bob.hears("ada notConnected")
    try await ada.hears("bob notConnected")
    #expect(bob.record.log.suffix(11) == Array(repeating: "data", count: 10) + ["ada notConnected"])
    try await ada.invite(bob)
    try await ada.waitUntilConnected(to: bob, times: 2)
    ada.session.cancelConnectPeer(bob.peer)
    try await ada.invite(bob)
    try await ada.waitUntilConnected(to: bob, times: 3)
  }

  @Test(arguments: [true, false]) func invitingAgainAtOnceLosesNothing(leavesAll: Bool) async throws {
    let (ada, bob) = try await App.pair(on: network)
    bob.onData = { Thread.sleep(forTimeInterval: 0.01) }
    for _ in 0..<20 { try ada.session.send(noise(1 << 20), toPeers: [bob.peer], with: .reliable) }
    if leavesAll { ada.session.disconnect() } else { ada.session.cancelConnectPeer(bob.peer) }
    try await ada.invite(bob)
    try await ada.waitUntilConnected(to: bob, times: 2)
    #expect(bob.record.data.count == 20)
  }

  @Test func aPeerThatIsCancelledWhileItJoinsStaysOut() async throws {
    let (ada, bob) = try await App.pair(on: network)
    let cy = App("cy", on: network)
    // Ada's delegate is held up, so the news of Cy's joining is unread when she cancels.
    let (hasPassed, release) = (DispatchSemaphore(value: 0), DispatchSemaphore(value: 0))
    cy.trusts = { _ in hasPassed.wait(timeout: .now() + 20) == .success }
    ada.onData = { release.wait() }
    try await ada.invite(cy)
    try await ada.hears("certificate of cy")
    try bob.session.send(Data(), toPeers: [ada.peer], with: .reliable)
    try await ada.hears("data")
    try await cy.hears("certificate of ada")
    cy.trusts = { _ in true }
    hasPassed.signal()
    try await cy.hears("ada connected")
    ada.session.cancelConnectPeer(cy.peer)
    ada.onData = {}
    release.signal()
    try bob.session.send(Data(), toPeers: [ada.peer], with: .reliable)
    try await ada.hears("data", times: 2)
    #expect(ada.record.log.filter { $0.hasPrefix("cy ") } == ["cy notConnected"])
    try await cy.hears("ada notConnected")
    try await ada.invite(cy)
    try await ada.hears("cy connected")
  }

  @Test func aQuestionAboutOnePeersCertificateHoldsUpNobodyElse() async throws {
    let (ada, bob) = try await App.pair(on: network)
    let cy = App("cy", on: network)
    bob.trusts = { _ in nil }
    try await ada.invite(cy)
    try await bob.hears("certificate of cy")
    try await cy.hears("bob connected")
    try cy.session.send(Data([2]), toPeers: [bob.peer], with: .reliable)
    try ada.session.send(Data([1]), toPeers: [bob.peer], with: .reliable)
    try await bob.hears("data")
    bob.answerCertificate(true)
    try await bob.hears("data", times: 2)
    #expect(bob.record.data == [Data([1]), Data([2])] && bob.record.log.suffix(2) == ["cy connected", "data"])
  }

  @Test func aSessionThatIsLetGoLeaves() async throws {
    let (ada, bob) = (App("ada", on: network), App("bob", on: network))
    var session: MCSession? = MCSession(peer: ada.peer)
    bob.advertiser.startAdvertisingPeer()
    ada.browser.startBrowsingForPeers()
    try await ada.hears("found bob")
    ada.browser.invitePeer(bob.peer, to: try #require(session), withContext: nil, timeout: 0)
    try await bob.hears("ada connected")
    session = nil
    try await bob.hears("ada notConnected")
  }

  @Test func browsersAndAdvertisersShareAPeerAndStopWhenLetGo() async throws {
    let (ada, bob) = (App("ada", on: network), App("bob", on: network))
    bob.advertiser.startAdvertisingPeer()
    ada.browser.startBrowsingForPeers()
    try await ada.hears("found bob")
    let second = MCNearbyServiceBrowser(peer: ada.peer, serviceType: "test")
    second.delegate = ada
    second.startBrowsingForPeers()
    try await ada.hears("found bob", times: 2)
    ada.browser.stopBrowsingForPeers()

    var newer: MCNearbyServiceAdvertiser? = .init(peer: bob.peer, discoveryInfo: ["v": "2"], serviceType: "test")
    newer?.startAdvertisingPeer()
    bob.advertiser.stopAdvertisingPeer()
    try await eventually("the new info") { ada.record.found == [bob.peer: ["v": "2"]] }
    newer = nil
    try await eventually("lost") { ada.record.found.isEmpty }
    #expect(ada.record.log == ["found bob", "found bob", "lost bob", "found bob", "lost bob"])
    second.stopBrowsingForPeers()
  }

  @Test func whatCannotStartSaysWhy() async throws {
    let apps = [
      "1 to 63 bytes": App("", on: network), "service type": App("ada", on: network, type: "Not_A_Type"),
      "discovery info": App("ada", on: network, info: ["k": String(repeating: "v", count: 5000)]),
    ]
    for (cause, app) in apps {
      app.start()
      try await app.hears("not advertising")
      #expect(
        app.record.errors.allSatisfy { code(of: $0) == .invalidParameter && $0.localizedDescription.contains(cause) })
    }
  }

  @Test func connectionDataJoinsTwoPeersWhoNeitherAdvertiseNorBrowse() async throws {
    let (ada, bob) = (App("ada", on: network), App("bob", on: network))
    for round in 1...2 {
      let adas = try await ada.session.nearbyConnectionData(forPeer: bob.peer)
      let bobs = await withCheckedContinuation { done in
        bob.session.nearbyConnectionData(forPeer: ada.peer) { data, _ in done.resume(returning: data) }
      }
      ada.session.connectPeer(bob.peer, withNearbyConnectionData: try #require(bobs))
      try await Task.sleep(for: .milliseconds(100))
      bob.session.connectPeer(ada.peer, withNearbyConnectionData: adas)
      try await ada.waitUntilConnected(to: bob, times: round)
      try ada.session.send(Data([1]), toPeers: [bob.peer], with: .reliable)
      ada.session.disconnect()
      try await bob.hears("ada notConnected", times: round)
    }
    let round = ["ada connecting", "certificate of ada", "ada connected", "data", "ada notConnected"]
    #expect(bob.record.log == round + round)
  }

  @Test func connectingCanBeCancelledAndFailsWithAnothersData() async throws {
    let (ada, bob) = (App("ada", on: network), App("bob", on: network))
    let (adas, bobs) = try await (
      ada.session.nearbyConnectionData(forPeer: bob.peer), bob.session.nearbyConnectionData(forPeer: ada.peer)
    )
    for wrong in [adas, Data(), bobs.dropLast()] { ada.session.connectPeer(bob.peer, withNearbyConnectionData: wrong) }
    ada.session.connectPeer(bob.peer, withNearbyConnectionData: bobs)
    ada.session.cancelConnectPeer(bob.peer)
    try await ada.hears("bob notConnected", times: 4)
    #expect(ada.record.log.suffix(2) == ["bob connecting", "bob notConnected"])
  }
}
