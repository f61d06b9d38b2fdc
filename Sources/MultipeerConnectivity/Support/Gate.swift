/// Lets one task wait until something has happened, or until that task is cancelled.
struct Gate: Sendable {
  private let signal: (stream: AsyncStream<Void>, continuation: AsyncStream<Void>.Continuation) =
    AsyncStream.makeStream()

  func open() { signal.continuation.finish() }

  func wait() async { for await _ in signal.stream {} }
}
