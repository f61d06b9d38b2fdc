import EarshotLinux

extension Reactor {
  /// Runs `action` on the reactor's thread and waits for it, even if the task is cancelled.
  func perform(_ action: @escaping @Sendable () -> Void) async {
    await withCheckedContinuation { continuation in
      execute {
        action()
        continuation.resume()
      }
    }
  }
}
