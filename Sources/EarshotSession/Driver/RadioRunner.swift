import EarshotCore
import EarshotTransport

/// Connects a Wi-Fi radio to the engine. Only the latest order counts, so a flood of them holds no memory.
final class RadioRunner: Sendable {
  private struct State {
    var order: WiFiOrder?
    var needsSurvey: Bool = false
    var stay: Task<DirectFault?, Never>?
    var isWorking: Bool = false
  }

  private enum Job {
    case survey
    case stay(Task<DirectFault?, Never>, token: Int)
  }

  let statuses: Mailbox<DirectWiFiStatus> = Mailbox()
  private let radio: any WiFiRadio
  private let state: Locked<State> = Locked(State())
  private let finished: Signal = Signal()

  init(_ radio: any WiFiRadio) { self.radio = radio }

  /// Call it under the driver's lock, which keeps the events in order, and run the result after releasing that.
  func note(_ event: DirectEvent, from driver: Driver) -> () -> Void {
    if case .status(let status) = event {
      statuses.post(status, about: "")
      return statuses.signal.notify
    }
    return state.withLock { state in
      var outdated: Task<DirectFault?, Never>?
      if case .order(let order) = event {
        (state.order, outdated) = (order, state.stay)
      } else {
        state.needsSurvey = true
      }
      if !state.isWorking { Task { await self.work(for: driver) } }
      state.isWorking = true
      return { [outdated] in outdated?.cancel() }
    }
  }

  /// For the end of the node.
  func finish() {
    state.withLock { state in
      state.order = nil
      return state.stay
    }?.cancel()
    statuses.finish()
  }

  /// Returns when the radio has nothing left to do.
  func settle() async { _ = try? await finished.wait { state.withLock { $0.isWorking ? nil : true } } }

  private func work(for driver: Driver) async {
    while let job = takeJob(for: driver) {
      switch job {
      case .survey:
        let result = await radio.survey()
        driver.perform { $0.engine.radioSurveyed(result) }
      case .stay(let task, let token):
        if let fault = await task.value { driver.perform { $0.engine.radioFailed(token: token, fault) } }
      }
    }
    finished.notify()
  }

  /// A stay begins under the lock, so that the next order cannot miss it.
  private func takeJob(for driver: Driver) -> Job? {
    state.withLock { state -> Job? in
      state.stay = nil
      if state.needsSurvey {
        state.needsSurvey = false
        return .survey
      }
      guard let order = state.order.take() else {
        state.isWorking = false
        return nil
      }
      let task = Task { await radio.stay(on: order) { driver.perform { $0.engine.radioIsUp(token: order.token) } } }
      state.stay = task
      return .stay(task, token: order.token)
    }
  }
}
