extension Task where Failure == Never {
  /// Waits for the task. If `progress` stands still for a whole period, calls `giveUp`, which must make the task end.
  func wait(
    whileGrowing progress: @escaping @Sendable () -> Int, every period: Duration, giveUp: @escaping @Sendable () -> Void
  ) async {
    let watchdog = Task<Void, any Error> {
      var last = Int.min
      while case let now = progress(), now > last {
        last = now
        try await ContinuousClock().sleep(for: period)
      }
      giveUp()
    }
    _ = await value
    watchdog.cancel()
  }
}
