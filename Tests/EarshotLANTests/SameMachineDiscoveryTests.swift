import EarshotCore
import EarshotLinux
import EarshotTransport
import FoundationEssentials
import Glibc
import Testing

@testable import EarshotLAN

/// A started discovery, and the events that a test has yet to look at.
private final class Seeker: Sendable {
  let discovery: any Discovery
  private let unread: Locked<[DiscoveryEvent]> = Locked([])
  private let arrived: Signal = Signal()

  init(number: UInt8, type: String = "test", sources: [any Discovery], presence: Presence) throws {
    discovery = MergedDiscovery(sources)
    let beacon = Beacon(serviceType: try ServiceType(type), id: PeerID(digest: repeatElement(number, count: 16)))
    discovery.start(as: beacon) { [unread, arrived] event in
      unread.withLock { $0.append(event) }
      arrived.notify()
    }
    discovery.update(presence)
  }

  func next() async throws -> DiscoveryEvent {
    try await arrived.wait { unread.withLock { $0.isEmpty ? nil : $0.removeFirst() } }
  }
}

@Suite(.timeLimit(.minutes(1))) final class SameMachineDiscoveryTests: Sendable {
  private let folder: String = "/tmp/earshot-test-\(UUID())"
  private let visible: Presence
  private let looking: Presence = Presence(search: .background)

  init() throws { visible = Presence(advertisedName: try DisplayName("ada"), search: .background) }
  deinit { try? FileManager.default.removeItem(atPath: folder) }

  @Test func peersSeeEachOtherUntilOneHidesOrStops() async throws {
    let (ada, bob) = (try seeker(1, visible), try seeker(2, visible))
    #expect(try await ada.next() == sighted(2))
    #expect(try await bob.next() == sighted(1))
    bob.discovery.update(looking)
    #expect(try await ada.next() == lost(2))
    await ada.discovery.stop()
    #expect(try await bob.next() == lost(1))
    await bob.discovery.stop()
    #expect(try Files.list("\(folder)/nearby/test").isEmpty)
  }

  @Test func otherServiceTypesAreNotSeen() async throws {
    let all = [try seeker(1, looking), try seeker(2, visible, type: "other"), try seeker(3, visible)]
    #expect(try await all[0].next() == sighted(3))
    await all[1].discovery.stop()
    await all[2].discovery.stop()
    #expect(try await all[0].next() == lost(3))
    await all[0].discovery.stop()
  }

  @Test func anEagerSearchRepeatsSightingsAndNoSearchDropsThem() async throws {
    let (ada, bob) = (try seeker(1, looking), try seeker(2, visible))
    #expect(try await ada.next() == sighted(2))
    ada.discovery.update(Presence(search: .eager))
    #expect(try await ada.next() == sighted(2))
    ada.discovery.update(Presence())
    #expect(try await ada.next() == lost(2))
    for each in [ada, bob] { await each.discovery.stop() }
  }

  @Test func aCrashLeavesNoGhostAndARestartIsSighted() async throws {
    try Files.makeFolders("\(folder)/nearby/test")
    close(try advertByHand(3))
    let crashing = try advertByHand(2)
    let ada = try seeker(1, looking)
    #expect(try await ada.next() == sighted(2))
    // All that the kernel does for a killed process.
    close(crashing)
    #expect(try await ada.next() == lost(2))
    #expect(try Files.list("\(folder)/nearby/test").isEmpty)
    let restarted = try seeker(2, visible)
    #expect(try await ada.next() == sighted(2))
    for each in [ada, restarted] { await each.discovery.stop() }
  }

  @Test func advertsReturnAfterSomebodyRemovesThem() async throws {
    let (ada, bob) = (try seeker(1, looking), try seeker(2, visible))
    #expect(try await ada.next() == sighted(2))
    for name in try Files.list("\(folder)/nearby/test") { unlink("\(folder)/nearby/test/\(name)") }
    #expect(try await ada.next() == lost(2))
    #expect(try await ada.next() == sighted(2))
    for each in [ada, bob] { await each.discovery.stop() }
  }

  @Test func anUnusableFolderIsReportedUntilItIsMended() async throws {
    try Files.writeAtomically([], to: folder)
    let ada = try seeker(1, visible)
    #expect("\(try await ada.next())".contains("XDG_RUNTIME_DIR"))
    unlink(folder)
    #expect(try await ada.next() == .impaired(nil))
    await ada.discovery.stop()
  }

  @Test func anAddressIsLostOnlyWhenNoSourceHasIt() async throws {
    let ada = try Seeker(number: 1, sources: [source(1), source(1, below: "/b")], presence: looking)
    let first = try seeker(2, visible)
    let second = try Seeker(number: 2, sources: [source(2, below: "/b")], presence: visible)
    for _ in 0..<2 { #expect(try await ada.next() == sighted(2)) }
    await first.discovery.stop()
    let third = try seeker(3, visible)
    #expect(try await ada.next() == sighted(3))
    await second.discovery.stop()
    #expect(try await ada.next() == lost(2))
    for each in [ada, third] { await each.discovery.stop() }
  }

  private func source(_ number: UInt8, below: String = "") -> SameMachineDiscovery {
    SameMachineDiscovery(port: { UInt16(number) }, runtimeFolder: { [folder] in folder + below })
  }

  private func seeker(_ number: UInt8, _ presence: Presence, type: String = "test") throws -> Seeker {
    try Seeker(number: number, type: type, sources: [source(number)], presence: presence)
  }

  private func advertByHand(_ number: UInt8) throws -> Int32 {
    let advert = AdvertFolder.Advert(id: PeerID(digest: repeatElement(number, count: 16)), port: UInt16(number))
    let descriptor = open("\(folder)/nearby/test/\(advert.name)", O_WRONLY | O_CREAT | O_CLOEXEC, 0o600)
    try #require(flock(descriptor, LOCK_EX) == 0)
    return descriptor
  }

  private func sighted(_ number: UInt8) -> DiscoveryEvent {
    .sighted(Sighting(address: "127.0.0.1:\(number)", idPrefix: [UInt8](repeating: number, count: 16)))
  }

  private func lost(_ number: UInt8) -> DiscoveryEvent { .lost(address: "127.0.0.1:\(number)") }
}
