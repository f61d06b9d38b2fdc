import EarshotCore
import EarshotTransport

/// One connection to one peer. Unlike `Session.send`, it never slips into a later connection, so an app that
/// resends from its own store can tell where to start again.
public struct Pipe: @unchecked Sendable {
  /// Touched only under the driver's lock.
  let channel: OutgoingChannel
  let signal: Signal
  let driver: Driver

  /// As `Session.send`. Throws `notConnected` once this connection has ended.
  @discardableResult
  public func send(_ bytes: [UInt8]) async throws -> Receipt {
    let end = try await signal.wait { try driver.perform { try $0.engine.send(bytes, on: channel) } }
    return Receipt(pipe: self, end: end)
  }

  /// The pipes belong to one session. Each takes the message as soon as it has room.
  static func send(_ bytes: [UInt8], on pipes: [Pipe]) async throws -> [PeerID: Receipt] {
    guard let first = pipes.first else { return [:] }
    var receipts: [PeerID: Receipt] = [:]
    return try await first.signal.wait {
      try first.driver.perform { state in
        for pipe in pipes where receipts[pipe.channel.peer] == nil {
          let end = pipe.channel.failure == nil ? try state.engine.send(bytes, on: pipe.channel) : .max
          receipts[pipe.channel.peer] = end.map { Receipt(pipe: pipe, end: $0) }
        }
      }
      return receipts.count == pipes.count ? receipts : nil
    }
  }
}

/// Tells whether a reliable message has arrived.
public struct Receipt: Sendable {
  let pipe: Pipe
  let end: Int

  /// Waits until the peer's library holds the message and all before it; its app may not have read them yet.
  /// Throws `notConnected` if the connection ends first, in which case the message may or may not have arrived.
  public func delivered() async throws {
    _ = try await pipe.signal.wait {
      try pipe.driver.inspect { _ -> Bool? in
        if pipe.channel.acknowledged >= end { return true }
        if let failure = pipe.channel.failure { throw failure }
        return nil
      }
    }
  }
}
