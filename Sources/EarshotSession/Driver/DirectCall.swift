import EarshotCore
import EarshotTransport

/// Reaches whoever is at an address that a person typed, trying each reading of it in turn.
struct DirectCall {
  let driver: Driver
  let deadline: Instant

  func reach(_ typed: String) async throws -> Peer {
    var failure: EarshotError?
    // A call that needs announcing may trouble the other user, so it comes last.
    let runners = driver.inspect { $0.transports }
    for runner in runners.filter({ !$0.kind.announcesCalls }) + runners.filter(\.kind.announcesCalls) {
      for text in try await runner.transport.resolve(typed) {
        do {
          return try await introduce(try await dial(text, on: runner))
        } catch let error as EarshotError where error.code != .timedOut {
          // A transport that is down says least about the address.
          if failure == nil || failure?.code == .unavailable { failure = error }
        }
      }
    }
    throw failure
      ?? EarshotError(
        .invalidArgument,
        "\"\(typed.printable)\" is no address of a transport that is switched on; "
          + "write host[:port], [v6%zone]:port or a Bluetooth address")
  }

  private var timeLeft: Duration { deadline - driver.scheduler.now }

  private func dial(_ text: String, on runner: TransportRunner) async throws -> PeerID {
    let address = LinkAddress(kind: runner.kind.name, text: text)
    _ = try await driver.wait(atMost: .seconds(2)) { _ in runner.report.status.state == .up ? true : nil }
    let status = runner.report.status
    guard status.state == .up else {
      throw EarshotError(.unavailable, "\(runner.kind.title) is \(status.state): \(status.reason ?? "no reason given")")
    }
    if let objection = runner.transport.objection(toDialling: text, DialDemand(isRequested: true)) {
      throw EarshotError(.unavailable, objection)
    }
    let answer = driver.perform { state in
      let answer = state.router.requests[address] ?? Promise()
      state.router.requests[address] = answer
      state.engine.requestDial(address)
      return answer
    }
    defer {
      driver.perform { state in
        state.router.requests[address] = nil
        state.engine.cancelDial(address)
      }
    }
    guard let result = try await answer.value(within: timeLeft, on: driver.scheduler) else {
      throw EarshotError(.timedOut, "\(text.printable) did not answer in time")
    }
    return try result.get()
  }

  private func introduce(_ id: PeerID) async throws -> Peer {
    let peer = try await driver.wait(atMost: min(timeLeft, Timings.handshake)) { state -> Peer? in
      guard state.engine.hasSpoken(id) else { return nil }
      guard let peer = state.engine.peer(id) else { throw EarshotError(.refused, "the other side is hidden") }
      return peer
    }
    guard let peer else { throw EarshotError(.timedOut, "the other side did not introduce itself in time") }
    return peer
  }
}
