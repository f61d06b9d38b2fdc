import EarshotDBus
import EarshotTransport

/// Runs a step that brings BlueZ into line with what is wanted: never twice at once, and again after every change.
@BusActor
final class Reconciler {
  /// Returns when to run again if nothing changes before then.
  typealias Step = @BusActor () async -> Duration?

  /// How long anybody waits for a step, so that a mute daemon holds nobody up.
  private static let timeout: Duration = .seconds(3)

  private let step: Step
  private let idle: Signal = Signal()
  private var isRunning: Bool = false
  private var isDue: Bool = false
  private var timer: ScheduledAction?

  init(_ step: @escaping Step) { self.step = step }

  func run() {
    isDue = true
    guard !isRunning else { return }
    isRunning = true
    timer.take()?.cancel()
    Task {
      var pause: Duration?
      while isDue {
        isDue = false
        pause = await step()
      }
      isRunning = false
      timer = pause.map { BusActor.schedule(after: $0) { self.run() } }
      idle.notify()
    }
  }

  /// Waits a short while for the steps that are due. Cancellation does not cut it short, since it is part of undoing.
  func settle() async {
    await Task {
      _ = try? await idle.wait(atMost: Self.timeout, on: BusActor.reactor) { isRunning ? nil : true }
    }.value
  }
}
