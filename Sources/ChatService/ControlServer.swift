import CLinux
import ChatControl
import ChatPlatform
import EarshotLinux
import Glibc

/// Accepts commands of the service's own user, and serves each on a task that ends when the command hangs up.
///
/// Logging out empties the runtime folder. The server then moves to one that lasts, so that commands still find it.
@MainActor
final class ControlServer {
  /// Lets whoever is emptying the folder finish.
  private static let settling: Duration = .milliseconds(200)

  private let dataFolder: String
  private let lock: ServiceLock
  private let requests: Requests
  private let log: Log
  private var socket: (path: String, listener: Listener)?
  private lazy var watcher: FolderWatcher = FolderWatcher(settling: Self.settling) { self.checkFiles() }

  init(dataFolder: String, lock: ServiceLock, requests: Requests, log: Log) throws(SystemError) {
    (self.dataFolder, self.lock, self.requests, self.log) = (dataFolder, lock, requests, log)
    try listen(in: Environment.runtimeFolder())
    try? watcher.watch(dataFolder, for: IN_DELETE | IN_MOVE | IN_MOVE_SELF)
    // A folder is not told when one above it is moved.
    for folder in sequence(first: dataFolder, next: { $0 == "/" || $0 == "." ? nil : Files.parent(of: $0) }).dropFirst()
    {
      try? watcher.watch(folder, for: IN_MOVE_SELF)
    }
  }

  func close() {
    guard let old = socket.take() else { return }
    old.listener.close()
    unlink(old.path)
  }

  private func listen(in folder: String) throws(SystemError) {
    let path = try ControlSocket.path(forDataFolder: dataFolder, in: folder)
    try lock.record(socketPath: path)
    try? watcher.watch(folder, for: IN_DELETE | IN_MOVED_FROM | IN_MOVE_SELF)
    let listener = try Listener(owning: ControlSocket.bind(at: path)) { [requests] socket in
      guard ControlSocket.ownProcess(behind: socket) != nil else {
        Glibc.close(socket)
        return
      }
      Task { @MainActor in await Self.serve(socket, with: requests) }
    }
    socket = (path, listener)
  }

  private func checkFiles() {
    guard let path = socket?.path else { return }
    guard lock.isInPlace else {
      log.write("\(dataFolder) was removed or replaced, so the service stops", .error)
      requests.stopRequest.fulfil(())
      return
    }
    requests.loop.core.database.checkFiles()
    if (try? lock.lockFile()) == true { try? lock.record(socketPath: path) }
    guard access(path, F_OK) != 0 else { return }
    close()
    do {
      try listen(in: Environment.lastingRuntimeFolder())
      log.write("\(path) was removed, as at a logout; commands now use \(socket?.path ?? "")")
    } catch {
      // The next command then starts a service that it can reach.
      log.write("\(path) was removed and cannot be replaced (\(error.reason)), so the service stops", .error)
      requests.stopRequest.fulfil(())
    }
  }

  private static func serve(_ socket: Int32, with requests: Requests) async {
    guard let connection = try? ControlConnection(owning: socket) else { return }
    let work = Task {
      while true {
        let request: Request
        do {
          request = try await connection.receive()
        } catch let failure as Failure {
          return try await connection.send(.failure(failure))
        }
        try await connection.send(requests.answer(request, on: connection))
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
