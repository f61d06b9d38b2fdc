import CLinux
import EarshotTransport
import Glibc

/// Accepts connections on a bound socket until it is closed.
package final class Listener: Sendable {
  private struct State {
    var descriptor: Int32?
    var registration: Reactor.Registration?
  }

  private static let acceptsPerTurn: Int = 16
  private let state: Locked<State>
  private let onAccept: @Sendable (Int32) -> Void

  /// Owns `descriptor`, also when it throws. `onAccept` runs on the shared reactor and owns what it is given.
  package init(owning descriptor: Int32, onAccept: @escaping @Sendable (Int32) -> Void) throws(SystemError) {
    state = Locked(State(descriptor: descriptor))
    self.onAccept = onAccept
    do {
      try systemCall("listen") { listen(descriptor, SOMAXCONN) }
      try state.withLock { state throws(SystemError) in
        state.registration = try Reactor.shared.watch(descriptor, for: [.readable, .edgeTriggered]) { _ in
          self.acceptWaiting()
        }
      }
    } catch {
      close()
      throw error
    }
  }

  package func close() {
    state.withLock { state in
      if let registration = state.registration { Reactor.shared.unwatch(registration) }
      if let descriptor = state.descriptor { Glibc.close(descriptor) }
      state = State()
    }
  }

  private func acceptWaiting() {
    for _ in 0..<Self.acceptsPerTurn {
      do {
        let accepted = try state.withLock { state throws(SystemError) -> Int32? in
          guard let descriptor = state.descriptor else { return nil }
          return try systemCall("accept") { clinux_accept(descriptor) }
        }
        guard let accepted else { return }
        onAccept(accepted)
      } catch {
        if error.number == ECONNABORTED { continue }
        // Callers stay in the backlog while we are out of descriptors, and no new edge would announce them.
        if [EMFILE, ENFILE, ENOMEM, ENOBUFS].contains(error.number) {
          Reactor.shared.schedule(after: .milliseconds(100)) { self.acceptWaiting() }
        }
        return
      }
    }
    Reactor.shared.execute { self.acceptWaiting() }
  }
}
