import CDBus
import EarshotLinux
import EarshotTransport

/// A connection to a message bus that comes back by itself. No call blocks.
///
/// Replies, signals and incoming calls are handed over in the order of their arrival.
@BusActor
package final class Bus {
  package enum State: Equatable, Sendable {
    /// Not started, or the first attempt is under way.
    case connecting
    case connected(uniqueName: String)
    /// It keeps trying.
    case failed(BusError)
  }

  /// Answers a call of an exported object. `peer` is the caller, who may be anybody that the bus lets through.
  package typealias Object = @BusActor (BusMessage) -> BusReply

  private struct PendingCall {
    let finish: @BusActor (BusReply, _ sender: String?) -> Void
    let timeout: ScheduledAction
  }

  package nonisolated static var systemAddress: String {
    Environment.variable("DBUS_SYSTEM_BUS_ADDRESS") ?? "unix:path=/var/run/dbus/system_bus_socket"
  }

  private static let retryPauses: ClosedRange<Duration> = .milliseconds(100)...Duration.seconds(4)

  package private(set) var state: State = .connecting
  private let address: String
  private let defaultTimeout: Duration
  private var matchRules: [String] = []
  private var onState: @BusActor (State) -> Void = { _ in }
  private var onSignal: @BusActor (BusMessage) -> Void = { _ in }
  private var connection: RawConnection?
  private var pending: [UInt32: PendingCall] = [:]
  private var objects: [String: Object] = [:]
  private var retryPause: Duration = Bus.retryPauses.lowerBound
  /// Moves on with each attempt and each `stop`, so that what an earlier one set in motion has no effect.
  private var attempt: Int = 0

  /// `defaultTimeout` is how long the bus may take to greet us, and the default for calls.
  package init(address: String, defaultTimeout: Duration = .seconds(10)) {
    self.address = address
    self.defaultTimeout = defaultTimeout
  }

  /// Connects, and subscribes to `matchRules` on every connection.
  /// Anybody can address a signal to us whatever the rules say, so `onSignal` must check the sender.
  package func start(
    matching matchRules: [String] = [], onState: @escaping @BusActor (State) -> Void,
    onSignal: @escaping @BusActor (BusMessage) -> Void = { _ in }
  ) {
    stop()
    self.matchRules = matchRules
    self.onState = onState
    self.onSignal = onSignal
    connect()
  }

  /// Fails the calls under way, and reports nothing further. It may be started again.
  package func stop() {
    onState = { _ in }
    onSignal = { _ in }
    retryPause = Self.retryPauses.lowerBound
    disconnect(becoming: .connecting)
  }

  /// `finish` is called exactly once, and never from inside this call.
  package func call(_ message: BusMessage, timeout: Duration? = nil, finish: @escaping @BusActor (BusReply) -> Void) {
    callNotingSender(message, timeout: timeout) { reply, _ in finish(reply) }
  }

  /// As `call`, with the unique name of whoever has answered.
  package func callNotingSender(
    _ message: BusMessage, timeout: Duration? = nil, finish: @escaping @BusActor (BusReply, _ sender: String?) -> Void
  ) {
    do throws(BusError) {
      guard let serial = connection?.send(try RawMessage(call: message)) else { throw Self.notConnected }
      expectReply(to: message, serial: serial, timeout: timeout ?? defaultTimeout, finish: finish)
    } catch {
      BusActor.enqueue { finish(.failure(error), nil) }
    }
  }

  /// A call cannot be taken back, so cancellation does not end the wait. Later signals may overtake the reply.
  @discardableResult
  package func call(_ message: BusMessage, timeout: Duration? = nil) async throws(BusError) -> [BusValue] {
    try await withCheckedContinuation { continuation in
      call(message, timeout: timeout) { continuation.resume(returning: $0) }
    }.get()
  }

  /// Makes all the calls or, if this process dies first, none. Returns when the last has been answered.
  package func callTogether(_ messages: [BusMessage]) async throws(BusError) {
    guard let last = messages.last else { return }
    guard let serial = connection?.sendTogether(try messages.map(RawMessage.init(call:))) else {
      throw BusError(BusError.disconnected, "the bus takes no calls just now")
    }
    _ = try await withCheckedContinuation { (continuation: CheckedContinuation<BusReply, Never>) in
      expectReply(to: last, serial: serial, timeout: defaultTimeout) { reply, _ in continuation.resume(returning: reply)
      }
    }.get()
  }

  package func emit(_ signal: BusMessage) throws(BusError) {
    guard connection?.send(try RawMessage(signal: signal)) != nil else { throw Self.notConnected }
  }

  /// Nil withdraws the object. Exports outlive a lost connection.
  package func export(at path: String, _ object: Object?) { objects[path] = object }

  private static let notConnected: BusError = BusError(BusError.disconnected, "the connection to the bus has ended")

  private func connect() {
    let attempt = attempt
    var isOpening = true
    RawConnection.open(address) { result in
      isOpening = false
      guard attempt == self.attempt else { return (try? result.get())?.close() ?? () }
      switch result {
      case .success(let connection): self.greet(on: connection)
      case .failure(let error): self.fail(error)
      }
    }
    // No second attempt begins meanwhile, or a stuck server would cost one thread after another.
    BusActor.schedule(after: defaultTimeout) {
      guard isOpening, attempt == self.attempt else { return }
      self.announce(.failed(BusError(BusError.noReply, "the bus takes no connections")))
    }
  }

  private func greet(on connection: RawConnection) {
    self.connection = connection
    connection.onMessage = { [weak self] in self?.receive($0) }
    connection.onEnd = { [weak self] in self?.fail(Self.notConnected) }
    call(.toBus("Hello")) { reply in
      guard self.connection === connection else { return }
      switch reply {
      case .success(let values):
        self.retryPause = Self.retryPauses.lowerBound
        for rule in self.matchRules { self.call(.toBus("AddMatch", .string(rule))) { _ in } }
        self.announce(.connected(uniqueName: values.first?.asString ?? ""))
      case .failure(let error):
        self.fail(error)
      }
    }
  }

  private func fail(_ error: BusError) {
    disconnect(becoming: .failed(error))
    let attempt = attempt
    BusActor.schedule(after: retryPause) { if attempt == self.attempt { self.connect() } }
    retryPause = min(retryPause * 2, Self.retryPauses.upperBound)
  }

  private func disconnect(becoming next: State) {
    attempt += 1
    connection.take()?.close()
    for call in pending.values {
      call.timeout.cancel()
      BusActor.enqueue { call.finish(.failure(Self.notConnected), nil) }
    }
    pending = [:]
    announce(next)
  }

  private func announce(_ next: State) {
    guard next != state else { return }
    state = next
    onState(next)
  }

  private func receive(_ raw: RawMessage) {
    switch raw.type {
    case DBUS_MESSAGE_TYPE_METHOD_RETURN, DBUS_MESSAGE_TYPE_ERROR:
      finishCall(raw.replySerial, with: raw.reply, from: raw.sender)
    case DBUS_MESSAGE_TYPE_SIGNAL:
      // libdbus makes up a signal without a sender when the connection ends.
      if case let signal = raw.message, signal.peer != nil { onSignal(signal) }
    case DBUS_MESSAGE_TYPE_METHOD_CALL: answer(raw)
    default: break
    }
  }

  private func expectReply(
    to message: BusMessage, serial: UInt32, timeout: Duration, finish: @escaping @BusActor (BusReply, String?) -> Void
  ) {
    let attempt = attempt
    let timer = BusActor.schedule(after: timeout) {
      guard attempt == self.attempt else { return }
      self.finishCall(serial, with: .failure(BusError(BusError.noReply, "no answer to \(message.member)")))
    }
    pending[serial] = PendingCall(finish: finish, timeout: timer)
  }

  private func finishCall(_ serial: UInt32, with reply: BusReply, from sender: String? = nil) {
    guard let call = pending.removeValue(forKey: serial) else { return }
    call.timeout.cancel()
    call.finish(reply, sender)
  }

  private func answer(_ raw: RawMessage) {
    let call = raw.message
    let result = objects[call.path]?(call) ?? .failure(BusError(BusError.unknownObject, "no object at \(call.path)"))
    guard raw.wantsReply else { return }
    do {
      _ = connection?.send(try RawMessage(replyTo: raw, with: result))
    } catch {
      let failure = BusError(error.name, error.description)
      if let reply = try? RawMessage(replyTo: raw, with: .failure(failure)) { _ = connection?.send(reply) }
    }
  }
}
