import EarshotCore
import EarshotLinux
import EarshotTransport
import Glibc
import Testing

@Suite(.timeLimit(.minutes(1))) struct ReactorTests {
  private let reactor: Reactor = .shared

  @Test func actionsRunInTheOrderOfTheCalls() async throws {
    let order = Locked<[Int]>([])
    for number in 0..<1000 { reactor.execute { order.withLock { $0.append(number) } } }
    try await nextTurn()
    #expect(order.withLock { $0 } == Array(0..<1000))
  }

  @Test func timersRunByDeadlineNeverEarlyAndNotOnceCancelled() async throws {
    let (order, last) = (Locked<[Int]>([]), Promise<Instant>())
    let start = reactor.now
    reactor.execute { [reactor] in
      let timers = [3, 1, 4, 2].map { number in
        reactor.schedule(at: start + .milliseconds(number)) { order.withLock { $0.append(number) } }
      }
      timers[2].cancel()
      reactor.schedule(at: start + .milliseconds(20)) { last.fulfil(reactor.now) }
    }
    #expect(try await last.value() >= start + .milliseconds(20))
    #expect(order.withLock { $0 } == [1, 2, 3])
  }

  @Test func readinessIsReportedUntilUnwatched() async throws {
    let (near, far) = try socketPair()
    defer { for end in [near, far] { close(end) } }
    let (calls, first) = (Locked(0), Promise<Reactor.Events>())
    let registration = try reactor.watch(near, for: .readable) { events in
      calls.withLock { $0 += 1 }
      first.fulfil(events)
    }
    try Files.writeAll([1], to: far)
    #expect(try await first.value() == .readable)
    reactor.unwatch(registration)
    try await nextTurn()
    let before = calls.withLock { $0 }
    try await nextTurn()
    #expect(calls.withLock { $0 } == before)
  }

  @Test func aStaleRegistrationLeavesItsDescriptorsNextWatcherAlone() async throws {
    let (near, far) = try socketPair()
    defer { for end in [near, far] { close(end) } }
    let stale = try reactor.watch(near, for: .readable) { _ in }
    reactor.unwatch(stale)
    let seen = Promise<Reactor.Events>()
    let current = try reactor.watch(near, for: .readable) { seen.fulfil($0) }
    defer { reactor.unwatch(current) }
    reactor.unwatch(stale)
    try reactor.change(current, to: .writable)
    #expect(try await seen.value() == .writable)
  }

  @Test func aBadDescriptorThrows() {
    #expect(throws: SystemError("epoll_ctl", number: EBADF)) { try reactor.watch(-1, for: .readable) { _ in } }
  }

  private func nextTurn() async throws {
    let done = Promise<Void>()
    reactor.execute { done.fulfil(()) }
    try await done.value()
  }

  private func socketPair() throws -> (Int32, Int32) {
    var ends: [Int32] = [0, 0]
    try systemCall("socketpair") { socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0, &ends) }
    return (ends[0], ends[1])
  }
}
