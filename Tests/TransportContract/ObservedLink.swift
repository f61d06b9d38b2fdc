import EarshotCore
import EarshotTransport

/// A started link. It tries again only when the link calls `onReady`, so a lost wake-up is a breach.
final class ObservedLink {
  let link: any Link
  private let scheduler: any Scheduler
  private let wakeUps: Locked<Int> = Locked(0)
  private let ready: Signal = Signal()
  private var buffer: [UInt8] = [UInt8](repeating: 0, count: 64 * 1024)

  init(starting link: any Link, scheduler: any Scheduler) {
    self.link = link
    self.scheduler = scheduler
    link.start { [wakeUps, ready] in
      wakeUps.withLock { $0 += 1 }
      ready.notify()
    }
  }

  /// Empty if nothing is waiting.
  func readNow() throws -> ArraySlice<UInt8> {
    let count = try buffer.withUnsafeMutableBytes { try link.read(into: $0) }
    return buffer[..<count]
  }

  func writeNow(_ bytes: ArraySlice<UInt8>) throws -> Int {
    let count = try bytes.withUnsafeBytes { try link.write($0) }
    guard (0...bytes.count).contains(count) else { throw Breach("write took \(count) of \(bytes.count) bytes") }
    return count
  }

  /// Repeats `attempt` after each wake-up, until it gives a value.
  func retry<Value>(until goal: String, _ attempt: () throws -> Value?) async throws -> Value {
    while true {
      let seen = wakeUps.withLock { $0 }
      if let value = try attempt() { return value }
      let woken = try await ready.wait(atMost: TransportContract.timeout, on: scheduler) {
        wakeUps.withLock { $0 } == seen ? nil : true
      }
      if woken == nil { throw Breach("the link fell silent before \(goal)") }
    }
  }

  func read() async throws -> ArraySlice<UInt8> {
    try await retry(until: "bytes or its end arrived") {
      let bytes = try readNow()
      return bytes.isEmpty ? nil : bytes
    }
  }

  func write(_ bytes: ArraySlice<UInt8>) async throws {
    var rest = bytes
    while !rest.isEmpty {
      let count = try await retry(until: "it took more bytes") {
        let count = try writeNow(rest)
        return count == 0 ? nil : count
      }
      rest = rest.dropFirst(count)
    }
  }

  /// Closes twice, and checks that the link stays ended.
  func closeAndCheck() throws {
    link.close()
    link.close()
    if (try? readNow()) != nil { throw Breach("read did not throw on a closed link") }
    if (try? writeNow([0])) != nil { throw Breach("write did not throw on a closed link") }
  }
}
