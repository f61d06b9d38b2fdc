import EarshotTransport
import Glibc

private final class ThreadBody {
  let run: () -> Void
  init(_ run: @escaping () -> Void) { self.run = run }
}

/// Starts a detached thread that takes no signals, so that they stay with the app's own threads.
package func startThread(_ body: @escaping @Sendable () -> Void) {
  var everySignal = sigset_t()
  var previous = sigset_t()
  sigfillset(&everySignal)
  pthread_sigmask(SIG_SETMASK, &everySignal, &previous)
  defer { pthread_sigmask(SIG_SETMASK, &previous, nil) }
  var thread = pthread_t()
  let failure = pthread_create(
    &thread, nil,
    { pointer in
      pointer.map { Unmanaged<ThreadBody>.fromOpaque($0).takeRetainedValue() }?.run()
      return nil
    }, Unmanaged.passRetained(ThreadBody(body)).toOpaque())
  precondition(failure == 0, "\(SystemError("pthread_create", number: failure))")
  pthread_detach(thread)
}

/// Runs blocking work on a thread of its own, since the concurrency pool does not grow.
/// Cancellation ends the wait with `CancellationError`; the work runs on and its result is dropped.
package func runBlocking<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
  let outcome = Promise<Result<Value, any Error>>()
  startThread { outcome.fulfil(Result(catching: work)) }
  return try await outcome.value().get()
}
