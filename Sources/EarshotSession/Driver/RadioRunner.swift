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
    while true {
      let (surveys, stay) = state.withLock { state -> (Bool, (token: Int, task: Task<DirectFault?, Never>)?) in
        let (surveys, order) = (state.needsSurvey, state.needsSurvey ? nil : state.order.take())
        state.stay = order.map { order in
          Task { await radio.stay(on: order) { driver.perform { $0.engine.radioIsUp(token: order.token) } } }
        }
        (state.needsSurvey, state.isWorking) = (false, surveys || order != nil)
        return (surveys, order.flatMap { order in state.stay.map { (order.token, $0) } })
      }
      if surveys {
        let result = await radio.survey()
        driver.perform { $0.engine.radioSurveyed(result) }
      } else if let stay {
        if let fault = await stay.task.value { driver.perform { $0.engine.radioFailed(token: stay.token, fault) } }
      } else {
        return finished.notify()
      }
    }
  }
}
