import EarshotCore
import EarshotTransport

/// A started transport, and what it has reported.
package final class ObservedTransport: Sendable {
  private struct State {
    var status: TransportStatus?
    var accepted: [any Link] = []
    var acceptedBeforeStatus: Bool = false
  }

  package let transport: any Transport
  package let beacon: Beacon
  let scheduler: any Scheduler
  private let state: Locked<State> = Locked(State())
  private let changed: Signal = Signal()

  /// `number` tells the ends apart: it fills the beacon's ID.
  package init(starting transport: any Transport, number: UInt8, scheduler: any Scheduler) throws {
    guard let id = PeerID(bytes: [UInt8](repeating: number, count: PeerID.byteCount)) else {
      throw Breach("no ID can be made for the beacon")
    }
    self.transport = transport
    self.scheduler = scheduler
    beacon = Beacon(serviceType: try ServiceType("contract"), id: id)
    transport.start(as: beacon) { [state, changed] event in
      state.withLock { state in
        switch event {
        case .status(let status):
          state.status = status
        case .accepted(let link):
          if state.status == nil { state.acceptedBeforeStatus = true }
          state.accepted.append(link)
        case .notice:
          break
        }
      }
      changed.notify()
    }
  }

  @discardableResult
  package func statusOnceUp() async throws -> TransportStatus {
    let status = try await changed.wait(atMost: TransportContract.timeout, on: scheduler) {
      try state.withLock { state in
        if state.acceptedBeforeStatus { throw Breach("a link was reported before any status") }
        return state.status?.state == .up ? state.status : nil
      }
    }
    if let status { return status }
    throw Breach("the transport did not come up: \(state.withLock { $0.status?.reason } ?? "it gave no reason")")
  }

  package func stop() async {
    await transport.stop()
    for link in state.withLock({ $0.accepted }) { link.close() }
  }

  func nextAccepted() async throws -> any Link {
    try await changed.wait { state.withLock { $0.accepted.isEmpty ? nil : $0.accepted.removeFirst() } }
  }
}
