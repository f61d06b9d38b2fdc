import EarshotCore
import EarshotTransport

/// A bounded queue of events. When the reader falls far behind, news about a subject replaces older news about it.
final class Mailbox<Element: Sendable>: Sendable {
  private struct State {
    var entries: ArraySlice<(subject: String, element: Element)> = []
    var isFinished: Bool = false
  }

  let signal = Signal()
  private let state = Locked(State())

  /// `owner` is kept alive for as long as somebody can read.
  func events(keeping owner: any Sendable) -> Events<Element> {
    Events(signal: signal) { limit in
      withExtendedLifetime(owner) {
        self.state.withLock { state in
          guard !state.entries.isEmpty else { return state.isFinished ? [] : nil }
          defer { state.entries = state.entries.count <= limit ? [] : state.entries.dropFirst(limit) }
          return state.entries.prefix(limit).map(\.element)
        }
      }
    }
  }

  /// The caller notifies `signal`, once it holds no lock.
  func post(_ element: Element, about subject: String) {
    state.withLock { state in
      if state.entries.count >= Limits.unreadEvents {
        state.entries = ArraySlice(state.entries.filter { $0.subject != subject }.suffix(Limits.unreadEvents * 2))
      }
      state.entries.append((subject, element))
    }
  }

  func finish() {
    state.withLock { $0.isFinished = true }
    signal.notify()
  }
}
