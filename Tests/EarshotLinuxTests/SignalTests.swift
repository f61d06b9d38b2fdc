import EarshotLinux
import EarshotTransport
import Testing

@Suite(.timeLimit(.minutes(1))) struct SignalTests {
  @Test func aNotifyBetweenProbeAndSleepIsNotMissed() async throws {
    let signal = Signal()
    var probes = 0
    let result = try await signal.wait { () -> Int? in
      probes += 1
      signal.notify()
      return probes == 3 ? probes : nil
    }
    #expect(result == 3)
  }

  @Test(arguments: 0...3)
  func cancellationAtAnyProbeEndsTheWait(cancelAt: Int) async {
    let waiter = Task {
      let signal = Signal()
      var probes = 0
      if cancelAt == 0 { withUnsafeCurrentTask { $0?.cancel() } }
      return try await signal.wait { () -> Int? in
        probes += 1
        if probes == cancelAt { withUnsafeCurrentTask { $0?.cancel() } }
        if probes < cancelAt { signal.notify() }
        return nil
      }
    }
    await #expect(throws: CancellationError.self) { try await waiter.value }
  }

  @Test func cancellingOneSleeperLeavesTheOthers() async throws {
    let promise = Promise<Int>()
    let waiters = (0..<3).map { _ in Task { try await promise.value() } }
    await Task.yield()
    waiters[0].cancel()
    await #expect(throws: CancellationError.self) { try await waiters[0].value }
    promise.fulfil(7)
    for waiter in waiters.dropFirst() { #expect(try await waiter.value == 7) }
  }

  @Test func cancellationRacingWithAValueEndsInOneOfThem() async {
    for _ in 0..<2000 {
      let promise = Promise<Int>()
      let waiter = Task { try await promise.value() }
      Reactor.shared.execute { promise.fulfil(1) }
      if Bool.random() { await Task.yield() }
      waiter.cancel()
      switch await waiter.result {
      case .success(let value): #expect(value == 1)
      case .failure(let error): #expect(error is CancellationError)
      }
    }
  }

  @Test func theFirstValueWinsAndOutranksCancellation() async throws {
    let promise = Promise<Int>()
    #expect([promise.fulfil(1), promise.fulfil(2)] == [true, false])
    let waiter = Task {
      withUnsafeCurrentTask { $0?.cancel() }
      return try await promise.value()
    }
    #expect(try await waiter.value == 1)
  }

  @Test func aTimeoutGivesNil() async throws {
    #expect(try await Promise<Int>().value(within: .milliseconds(1), on: Reactor.shared) == nil)
  }

  @Test func blockingWorkPassesOnItsResultOrError() async throws {
    #expect(try await runBlocking { 7 } == 7)
    let failure = SystemError("read", number: 5)
    await #expect(throws: failure) { try await runBlocking { throw failure } }
  }
}
