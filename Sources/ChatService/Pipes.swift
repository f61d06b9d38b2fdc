import ChatCore
import Earshot
import EarshotLinux

/// Joins a `pipe` command to one on a contact's machine, and passes their bytes on without reading them.
@MainActor
final class Pipes {
  private static let streamName: String = "pipe"
  /// For a listener that was started at the same moment.
  private static let grace: Duration = .seconds(1)
  private static let connectTimeout: Duration = .seconds(15)

  private let loop: Loop
  private let finder: PeerFinder
  private let changed: Signal = Signal()
  private var listeners: [(peer: PeerID?, stream: Promise<ByteStream>)] = []

  init(loop: Loop, finder: PeerFinder) { (self.loop, self.finder) = (loop, finder) }

  private var directory: Directory { loop.core.directory }

  func receive(_ stream: ByteStream) {
    guard stream.name == Self.streamName, directory.contact(stream.peer.id) != nil else { return stream.decline() }
    Task {
      let listener = try await changed.wait(atMost: Self.grace, on: Reactor.shared) {
        listeners.firstIndex { $0.peer == nil || $0.peer == stream.peer.id }.map { listeners.remove(at: $0) }
      }
      if listener?.stream.fulfil(stream) != true { stream.decline(reason: "nobody listens") }
    }
  }

  func listen(for name: String?, on caller: any Caller) async throws -> Never {
    let listener = (peer: try name.map { try directory.resolveContact($0).id }, stream: Promise<ByteStream>())
    listeners.append(listener)
    defer { listeners.removeAll { $0.stream === listener.stream } }
    changed.notify()
    try await caller.send(.done)
    let stream = try await listener.stream.value()
    try await stream.write([1])
    try await relay(stream, caller)
  }

  func open(to name: String, on caller: any Caller) async throws -> Never {
    let id = try directory.resolveContact(name).id
    let (label, session) = (directory.ref(id).label, loop.connections[.contacts])
    guard try await finder.search(atMost: Self.connectTimeout, until: { session.pipe(to: id) != nil })
    else { throw Failure(.timedOut, "\(label) is not in reach; `earshot links` says why") }
    let stream = try session.openStream(named: Self.streamName, to: id)
    do {
      _ = try await stream.read(upTo: 1)
    } catch let error as EarshotError where error.code == .declined {
      throw Failure(.refused, "\(label) is not listening; have them run `earshot pipe --listen` first")
    }
    try await relay(stream, caller)
  }

  /// Ends the command's connection when either end has gone. The commands know whether that was too soon.
  private func relay(_ stream: ByteStream, _ caller: any Caller) async throws -> Never {
    loop.connections.noteStream(with: stream.peer.id, isOpen: true)
    defer { loop.connections.noteStream(with: stream.peer.id, isOpen: false) }
    try await caller.send(.peer(directory.ref(stream.peer.id)))
    // Tasks of their own, since the last bytes of a command that has hung up must still go.
    let down = Task { while let bytes = try await stream.read() { try await caller.sendRaw(bytes) } }
    let up = Task {
      while let bytes = try await caller.receiveRaw() { try await stream.write(bytes) }
      try await stream.finish()
    }
    _ = await down.result
    caller.endSending()
    _ = await up.result
    throw CancellationError()
  }
}
