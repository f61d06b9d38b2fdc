import Foundation

/// One lock guards the state of the whole layer but for its streams. It is held briefly, and never during a callback.
private let lock: NSRecursiveLock = NSRecursiveLock()

func synchronized<Value>(_ body: () throws -> Value) rethrows -> Value {
  lock.lock()
  defer { lock.unlock() }
  return try body()
}

/// A weak reference that any thread may read and set. It takes protocol types, which `weak` in a generic does not.
final class Weak<Value>: @unchecked Sendable {
  private weak var object: AnyObject?
  private let lock: NSLock = NSLock()

  var value: Value? {
    get { lock.withLock { object } as? Value }
    set { lock.withLock { object = newValue.map { $0 as AnyObject } } }
  }
}

/// Something that runs for as long as this object is kept.
final class Subscription: Sendable {
  private let end: @Sendable () -> Void

  init(end: @escaping @Sendable () -> Void) { self.end = end }

  deinit { end() }
}

/// Runs an app's callbacks one at a time, in the order in which they were posted.
final class CallbackQueue: Sendable {
  private let queue: DispatchQueue = DispatchQueue(label: "MultipeerConnectivity")

  func post(_ callback: @escaping () -> Void) {
    // Apple's delegates and handlers are not `Sendable`, and are called on its queue all the same.
    nonisolated(unsafe) let callback = callback
    queue.async { callback() }
  }

  /// Waits for those posted so far. Whoever posts for a peer waits here, so that no peer can fill the queue.
  func drain() async {
    await withCheckedContinuation { continuation in queue.async { continuation.resume() } }
  }
}
