import ChatModel
import EarshotLinux
import Glibc

/// All of the process that serves one link. Its standard input is a socket to the service, with which it ends.
package func serveGuestPage() throws {
  signal(SIGPIPE, SIG_IGN)
  let service = ServiceLine()
  guard isatty(STDIN_FILENO) == 0, let setup: GatewaySetup = try? service.receive() else {
    throw Failure(.usage, "only the service runs this; use `earshot guest open`")
  }
  let site = Site(secret: setup.secret, isEncrypted: setup.certificate != nil, service: service)
  do {
    let server = try HTTPServer(ports: setup.ports, certificate: setup.certificate, route: site.route)
    try service.send(GatewayStart.listening(port: server.port))
  } catch {
    return try service.send(GatewayStart.failure(Failure(error)))
  }
  try? service.run()
  // Other threads are still in the libraries, which must not be shut down under them.
  _exit(0)
}
