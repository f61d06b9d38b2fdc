import EarshotTransport
import Glibc

/// Runs `body`, and its child tasks, on a thread that they may block, since the concurrency pool does not grow.
package func withBlockingAllowed<Value: Sendable>(
  _ body: @Sendable () async throws -> Value
) async rethrows -> Value {
  let executor = BlockingExecutor()
  defer { executor.retire() }
  return try await withTaskExecutorPreference(executor) { try await body() }
}

private final class BlockingExecutor: TaskExecutor, @unchecked Sendable {
  private struct State {
    var jobs: [UnownedJob] = []
    var hasThread: Bool = false
    var isRetired: Bool = false
  }

  private let state: Locked<State> = Locked(State())
  private let wakeUps: UnsafeMutablePointer<sem_t> = .allocate(capacity: 1)

  init() { sem_init(wakeUps, 0, 0) }

  deinit {
    sem_destroy(wakeUps)
    wakeUps.deallocate()
  }

  func enqueue(_ job: consuming ExecutorJob) {
    let job = UnownedJob(job)
    // The runtime holds no reference during this call, and the job may run to its end and drop the last one.
    let reference = Unmanaged.passRetained(self)
    defer { reference.release() }
    let needsThread = state.withLock { state in
      state.jobs.append(job)
      defer { state.hasThread = true }
      return !state.hasThread
    }
    if needsThread { startThread { self.run() } } else { sem_post(wakeUps) }
  }

  /// The thread ends once it is idle.
  func retire() {
    state.withLock { $0.isRetired = true }
    sem_post(wakeUps)
  }

  private func run() {
    while let jobs = takeJobs() {
      if jobs.isEmpty { sem_wait(wakeUps) }
      for job in jobs { job.runSynchronously(on: asUnownedTaskExecutor()) }
    }
  }

  private func takeJobs() -> [UnownedJob]? {
    state.withLock { state in
      state.hasThread = !state.jobs.isEmpty || !state.isRetired
      defer { state.jobs = [] }
      return state.hasThread ? state.jobs : nil
    }
  }
}
