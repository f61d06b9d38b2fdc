import EarshotCore
import EarshotTransport

/// Events that wait until they are read. Each goes to one reader. The sequence ends when the node stops, or when
/// the reading task is cancelled; nothing is lost then, and another loop carries on where that one ended.
public struct Events<Element: Sendable>: AsyncSequence, Sendable {
  private let signal: Signal
  /// Gives up to that many events; none at the end; nil if there are none yet.
  private let take: @Sendable (Int) -> [Element]?

  init(signal: Signal, take: @escaping @Sendable (Int) -> [Element]?) { (self.signal, self.take) = (signal, take) }

  /// Waits for one event, and returns it with all others that are waiting, up to `limit`. Empty at the end.
  public func nextBatch(limit: Int = 1024) async -> [Element] {
    do {
      return try await signal.wait { () -> [Element]? in Task.isCancelled ? [] : take(Swift.max(1, limit)) }
    } catch {
      return []
    }
  }

  /// For `for await`.
  public func makeAsyncIterator() -> Iterator { Iterator(events: self) }

  /// Reads one event at a time.
  public struct Iterator: AsyncIteratorProtocol {
    let events: Events

    /// The next event; nil at the end.
    public mutating func next() async -> Element? { await events.nextBatch(limit: 1).first }
  }
}
