import Foundation

/// Gives one stream's events to its delegate, on the run loop where it is scheduled.
final class StreamEvents: @unchecked Sendable {
  private struct Place {
    let loop: RunLoop
    let mode: RunLoop.Mode
    /// Never fires. A run loop with nothing in it would return at once.
    let keeper: Timer
  }

  let delegate: Weak<any StreamDelegate> = Weak()

  private let lock: NSLock = NSLock()
  private var places: [Place] = []
  private var pending: [Stream.Event] = []
  private var isWoken: Bool = false
  private var isOver: Bool = false
  /// Apps count on a scheduled stream staying alive, so it is held until its last event.
  private var stream: Stream?

  func schedule(_ stream: Stream, in loop: RunLoop, forMode mode: RunLoop.Mode) {
    lock.withLock {
      guard !isOver else { return }
      let keeper = Timer(fire: Date(timeIntervalSinceNow: 1e9), interval: 0, repeats: false) { _ in }
      if loop !== RunLoop.main { loop.add(keeper, forMode: mode) }
      places.append(Place(loop: loop, mode: mode, keeper: keeper))
      (self.stream, isWoken) = (stream, false)
      wake()
    }
  }

  func remove(from loop: RunLoop, forMode mode: RunLoop.Mode) { leave { $0.loop === loop && $0.mode == mode } }

  func post(_ event: Stream.Event) {
    lock.withLock {
      if !isOver, !pending.contains(event) { pending.append(event) }
      wake()
    }
  }

  /// For an event that is no longer true, and would send the delegate into a call that blocks.
  func withdraw(_ event: Stream.Event) { lock.withLock { pending.removeAll { $0 == event } } }

  func end() {
    lock.withLock { (isOver, pending) = (true, []) }
    leave { _ in true }
  }

  private func leave(where isLeft: (Place) -> Bool) {
    // The stream may end with this reference, and must not do so under the lock.
    let held = lock.withLock {
      for place in places where isLeft(place) {
        // A timer is taken out by its own loop, which thereby wakes and sees whether it is empty.
        nonisolated(unsafe) let keeper = place.keeper
        Self.run(at: place) { keeper.invalidate() }
      }
      places.removeAll(where: isLeft)
      isWoken = false
      wake()
      defer { if places.isEmpty { stream = nil } }
      return stream
    }
    withExtendedLifetime(held) {}
  }

  private func wake() {
    guard !isWoken, !pending.isEmpty, let place = places.first else { return }
    isWoken = true
    Self.run(at: place) { self.deliver() }
  }

  private static func run(at place: Place, _ work: @escaping @Sendable () -> Void) {
    // The main queue is served both by the main run loop and by `dispatchMain`.
    guard place.loop !== RunLoop.main else { return DispatchQueue.main.async(execute: work) }
    // On Linux, `RunLoop.perform` does not wake the loop.
    place.loop.add(Timer(timeInterval: 0, repeats: false) { _ in work() }, forMode: place.mode)
  }

  private func deliver() {
    let next: (stream: Stream, event: Stream.Event)? = lock.withLock {
      isWoken = false
      guard let stream, !pending.isEmpty else { return nil }
      defer { wake() }
      return (stream, pending.removeFirst())
    }
    guard let (stream, event) = next else { return }
    delegate.value?.stream(stream, handle: event)
    if event == .endEncountered || event == .errorOccurred { end() }
  }
}
