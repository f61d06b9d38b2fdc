internal import Earshot
import Foundation

/// A transfer's `Progress`. It hears of a cancellation itself, which leaves `cancellationHandler` to the app.
final class TransferMeter: Progress, @unchecked Sendable {
  private var stop: (@Sendable () -> Void)?

  init(bytes: Int) {
    super.init(parent: nil, userInfo: nil)
    // With no units at all it would count as indeterminate, and never as finished.
    (totalUnitCount, isCancellable, kind) = (Int64(max(1, bytes)), true, .file)
  }

  func onCancel(_ stop: @escaping @Sendable () -> Void) {
    synchronized { self.stop = stop }
    if isCancelled { stop() }
  }

  override func cancel() {
    super.cancel()
    synchronized { stop }?()
  }

  /// The last unit is left to `finish`, since the bytes have yet to be verified.
  @Sendable func update(_ progress: TransferProgress) {
    synchronized {
      guard !isFinished else { return }
      totalUnitCount = Int64(max(1, progress.totalBytes))
      completedUnitCount = min(Int64(progress.doneBytes), totalUnitCount - 1)
    }
  }

  func finish() { synchronized { completedUnitCount = totalUnitCount } }
}
