import ChatCore
import Earshot
import EarshotLinux

/// Has the radio scan less once nobody has been looking or waiting for a while.
@MainActor
struct PowerSaver {
  /// A peer that has just gone often comes back, and so does a user.
  private static let delay: Duration = .seconds(60)
  private static let pause: Duration = .seconds(10)
  /// Looking after every input would cost each message a query.
  private static let pauseAfterInput: Duration = .seconds(1)
  /// A day, in milliseconds. A member of a room who never returns must not keep the radio busy for ever.
  private static let longestWait: Int64 = 24 * 3_600_000

  let loop: Loop
  let browser: Browser

  func run() async throws {
    var wantedAt = Reactor.shared.now
    while true {
      if isAnybodyWanted { wantedAt = Reactor.shared.now }
      browser.savesPower = Reactor.shared.now - wantedAt >= Self.delay
      if browser.savesPower { try await loop.handled.next() }
      try await Task.sleep(for: browser.savesPower ? Self.pauseAfterInput : Self.pause)
    }
  }

  /// Nobody can call a hidden machine, so only its own scans lead to what others have queued for it.
  private var isAnybodyWanted: Bool {
    if loop.feed.isWatched || !loop.core.settings.isVisible { return true }
    let awaited = try? loop.core.database.outbox.peers(awaitedSince: Time.now.date - Self.longestWait)
    return awaited?.contains { loop.core.directory.state(of: $0) != .connected } ?? true
  }
}
