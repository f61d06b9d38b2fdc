import ChatControl
import EarshotLinux
import Glibc

/// Accepts commands of the service's own user, and serves each on a task that ends when the command hangs up.
@MainActor
final class ControlServer {
  private let path: String
  private let listener: Listener

  init(path: String, router: RequestRouter) throws(SystemError) {
    self.path = path
    listener = try Listener(owning: ControlSocket.bind(at: path)) { socket in
      guard ControlSocket.ownProcess(behind: socket) != nil else {
        Glibc.close(socket)
        return
      }
      Task { @MainActor in await Self.serve(socket, with: router) }
    }
  }

  func close() {
    listener.close()
    unlink(path)
  }

  private static func serve(_ socket: Int32, with router: RequestRouter) async {
    guard let connection = try? ControlConnection(owning: socket) else { return }
    let work = Task {
      while true {
        let request: Request
        do {
          request = try await connection.receive()
        } catch let failure as Failure {
          return try await connection.send(.failure(failure))
        }
        try await connection.send(router.answer(request, on: connection))
      }
    }
    let hangUp = Task {
      try await connection.hangUp.value()
      work.cancel()
    }
    _ = await work.result
    hangUp.cancel()
    connection.close()
  }
}
