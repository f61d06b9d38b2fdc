import ChatControl
import Dispatch
import EarshotLinux
import EarshotTransport
import Glibc

/// The socket to the service, which is all that this process knows of the chat. Any thread may ask, and blocks.
final class ServiceLine: Sendable {
  private struct Waiter {
    let answered: DispatchSemaphore = DispatchSemaphore(value: 0)
    var reply: GuestAnswer.Reply?
  }

  private let calls: Locked<(last: Int, waiters: [Int: Waiter])> = Locked((0, [:]))
  private let writing: Locked<Void> = Locked(())
  private let lines: Locked<LineBuffer> = Locked(LineBuffer(limit: .max))

  /// Nil once the service has hung up.
  func receive<Value: Decodable>() throws -> Value? {
    try lines.withLock { lines in
      while true {
        if let line = try lines.next() { return try JSONLine.decode(line) }
        guard lines.fill(from: STDIN_FILENO) > 0 else { return nil }
      }
    }
  }

  func send(_ value: some Encodable) throws {
    let line = try JSONLine.encode(value)
    try writing.withLock { _ in try Files.writeAll(line, to: STDIN_FILENO) }
  }

  /// Hands out answers until the service hangs up.
  func run() throws {
    while let answer: GuestAnswer = try receive() {
      calls.withLock { calls in
        calls.waiters[answer.number]?.reply = answer.reply
        calls.waiters[answer.number]?.answered.signal()
      }
    }
  }

  /// A refusal is thrown.
  @discardableResult
  func ask(_ request: GuestCall.Request, for token: String) throws -> GuestAnswer.Reply {
    let waiter = Waiter()
    let number = calls.withLock { calls in
      calls.last += 1
      calls.waiters[calls.last] = waiter
      return calls.last
    }
    defer { calls.withLock { $0.waiters[number] = nil } }
    try send(GuestCall(number: number, token: token, request: request))
    waiter.answered.wait()
    let reply = calls.withLock { $0.waiters[number]?.reply } ?? .done
    if case .refusal(let refusal) = reply { throw refusal }
    return reply
  }
}
