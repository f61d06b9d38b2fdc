import ChatControl
import ChatPlatform
import Earshot
import EarshotLinux

/// The process that serves one link's page. It ends when its socket does, so it never outlives the service.
@MainActor
final class Gateway {
  let port: UInt16
  private let connection: ControlConnection
  private let exited: Promise<Void> = Promise()

  /// Returns once it listens.
  init(_ setup: GatewaySetup) async throws {
    let (process, socket) = try Subprocess.spawnSelf(["guest", "serve"])
    startThread { [exited] in
      _ = Subprocess.wait(for: process)
      exited.fulfil(())
    }
    let connection = try ControlConnection(owning: socket)
    self.connection = connection
    do {
      try await connection.sendRaw(JSONLine.encode(setup))
      switch try await JSONLine.decode(connection.readLine()) as GatewayStart {
      case .listening(let port): self.port = port
      case .failure(let failure): throw failure
      }
    } catch {
      connection.close()
      throw error as? Failure ?? Failure(.failed, "the guest page did not start; run `earshot stop`, then try again")
    }
  }

  /// Answers calls, any number at once, until the process has gone.
  func serve(_ answer: @escaping @MainActor (GuestCall) async -> GuestAnswer.Reply) async {
    // One writer, since a long answer leaves in pieces.
    let (answers, queue) = AsyncStream<GuestAnswer>.makeStream()
    Task { [connection] in
      for await answer in answers { try await connection.sendRaw(JSONLine.encode(answer)) }
    }
    while let call: GuestCall = try? await JSONLine.decode(connection.readLine()) {
      Task { _ = queue.yield(GuestAnswer(number: call.number, reply: await answer(call))) }
    }
    queue.finish()
    connection.close()
  }

  /// Returns once nothing listens.
  func stop() async {
    connection.close()
    _ = try? await exited.value(within: .seconds(2), on: Reactor.shared)
  }
}
