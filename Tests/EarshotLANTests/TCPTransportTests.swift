import EarshotCore
import EarshotLinux
import EarshotTransport
import Glibc
import TestSupport
import Testing
import TransportContract

@testable import EarshotLAN

@Suite(.timeLimit(.minutes(2))) struct TCPTransportTests {
  private static let hasVersion6: Bool = {
    guard let socket = try? Sockets.open(family: AF_INET6, type: SOCK_STREAM) else { return false }
    defer { close(socket) }
    var loopback = SocketAddress6(port: 0)
    IPAddress("::1")?.copy(into: &loopback.address)
    return (try? Sockets.bind(socket, to: loopback)) != nil
  }()

  @Test func keepsTheContractOverIPv4() async throws { try await runContract(over: "127.0.0.1") }

  @Test(.enabled(if: hasVersion6)) func keepsTheContractOverIPv6() async throws { try await runContract(over: "[::1]") }

  @Test func aTakenPortGivesWayToALaterOne() async throws {
    let first = TCPTransport(port: 0, discovery: [])
    #expect(first.port == nil)
    let running = try ObservedTransport(starting: first, number: 1, scheduler: Reactor.shared)
    let taken = try #require(first.port)
    let second = try ListeningSocket.open(from: taken)
    close(second.descriptor)
    #expect(second.port > taken)
    await running.stop()
    #expect(first.port == nil)
  }

  @Test func listensOnAKernelWithoutIPv6() async throws {
    let socket = try ListeningSocket.open(from: 0, triesVersion6: false)
    defer { close(socket.descriptor) }
    let link = try await TCPTransport(discovery: []).dial("127.0.0.1:\(socket.port)")
    #expect(link.details == LinkDetails(address: "127.0.0.1:\(socket.port)", interface: "lo"))
  }

  @Test func aClosedPortIsUnreachableAndNamed() async throws {
    let socket = try Sockets.open(family: AF_INET, type: SOCK_STREAM)
    defer { close(socket) }
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    IPAddress.loopback.copy(into: &address.sin_addr)
    try Sockets.bind(socket, to: address)
    let port = try #require(Endpoint.nearEnd(of: socket)).port
    await #expect(throws: EarshotError(.unreachable, "127.0.0.1 does not answer on port \(port)")) {
      try await TCPTransport(discovery: []).dial("127.0.0.1:\(port)")
    }
  }

  @Test func cancellingEndsADialThatGetsNoAnswer() async throws {
    // With a backlog of one connection, taken by the first dial, the kernel ignores the second.
    let socket = try ListeningSocket.open(from: 0)
    defer { close(socket.descriptor) }
    listen(socket.descriptor, 0)
    let (transport, address) = (TCPTransport(discovery: []), "127.0.0.1:\(socket.port)")
    let first = try await transport.dial(address)
    defer { first.close() }
    var waiting = pollfd(fd: socket.descriptor, events: Int16(POLLIN), revents: 0)
    try #require(poll(&waiting, 1, 10_000) == 1)
    let second = Task { try await transport.dial(address) }
    second.cancel()
    await #expect(throws: EarshotError(.unreachable, "127.0.0.1 does not answer")) { try await second.value }
  }

  @Test(arguments: ["localhost:9", "127.0.0.1", "127.0.0.1:0", "127.1:9", "0.0.0.0:9", "[::]:9", "[::1%\u{1B}]:9", ""])
  func onlyNumericUnicastAddressesAreDialled(address: String) async {
    let error = await thrown(EarshotError.self) { try await TCPTransport(discovery: []).dial(address) }
    #expect(error?.code == .invalidArgument)
    #expect(error?.message.contains("\u{1B}") == false)
  }

  private func runContract(over host: String) async throws {
    let listener = TCPTransport(port: 0, discovery: [])
    try await TransportContract.run(
      dialler: TCPTransport(port: 0, discovery: []), listener: listener, scheduler: Reactor.shared
    ) { _ in listener.port.map { "\(host):\($0)" } }
  }
}
