import EarshotCore
import EarshotTransport

/// What every `Transport` must do, as two halves that may run on two machines.
///
/// Time is used only to give up, so a clock that stands still will do.
package enum TransportContract {
  /// Starts both transports, runs both halves and stops the transports again. Throws the first breach.
  /// `address` picks what to dial from the listener's status.
  package static func run(
    dialler: any Transport, listener: any Transport, scheduler: any Scheduler,
    address: (TransportStatus) -> String? = { $0.addresses.first }
  ) async throws {
    let near = try ObservedTransport(starting: dialler, number: 1, scheduler: scheduler)
    let far = try ObservedTransport(starting: listener, number: 2, scheduler: scheduler)
    var outcome = Result<Void, any Error>.success(())
    do {
      guard let target = address(try await far.statusOnceUp()) else { throw Breach("the listener names no address") }
      try await withThrowingTaskGroup(of: Void.self) { halves in
        halves.addTask { try await ServingHalf(far).run() }
        halves.addTask { try await CheckingHalf(near, address: target).run() }
        try await halves.waitForFirstFailure()
      }
    } catch {
      outcome = .failure(error)
    }
    await near.stop()
    await far.stop()
    try outcome.get()
  }

  /// How long any one step may take, which allows for an emulated laptop on a busy machine.
  static let timeout: Duration = .seconds(60)
}

/// A rule that a transport broke.
package struct Breach: Error, CustomStringConvertible {
  package let description: String

  package init(_ description: String) { self.description = description }
}

/// The first byte on each link: what the checking half asks of the serving half.
enum Request: UInt8 {
  /// Send everything back until the link ends, reading no faster than that allows.
  case echo = 1
  /// Close the link, and finish.
  case hangUp = 2
}

extension ThrowingTaskGroup where ChildTaskResult == Void {
  /// Unlike `waitForAll`, this does not wait for a half whose partner has failed.
  fileprivate mutating func waitForFirstFailure() async throws {
    while try await next() != nil {}
  }
}
