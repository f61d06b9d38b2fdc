// The library beside a bare socket. `serve` on one host; `round-trip`, `flood` or `bare-round-trip` with its address
// on another prints one number. With `LINK_EXECUTOR` set on both, their tasks run on `Node.linkExecutor`.
// `advertise COUNT` runs that many peers of the chat that only wait to be found.
import Earshot
import EarshotLinux
import Glibc

let usesLinkExecutor: Bool = Environment.variable("LINK_EXECUTOR") != nil
let libraryPort: UInt16 = usesLinkExecutor ? 47402 : 47400
let barePort: UInt16 = libraryPort + 1
let rounds: Int = 20_000
let floodCount: Int = 2_000_000
/// A message that starts with this byte is sent back.
let echoMark: UInt8 = 1

func medianMicroseconds(of exchange: () async throws -> Void) async rethrows -> Double {
  var times: [Duration] = []
  for _ in 0..<rounds {
    let start = ContinuousClock.now
    try await exchange()
    times.append(ContinuousClock.now - start)
  }
  return times.sorted()[rounds / 2] / .microseconds(1)
}

func bareSocket(_ address: String, attach: (Int32, UnsafePointer<sockaddr>, socklen_t) -> Int32) throws -> Int32 {
  let descriptor = try systemCall("socket") { socket(AF_INET, Int32(SOCK_STREAM.rawValue), 0) }
  try Sockets.setOption(descriptor, level: Int32(IPPROTO_TCP), name: TCP_NODELAY, to: Int32(1))
  var place = sockaddr_in()
  (place.sin_family, place.sin_port, place.sin_addr.s_addr) = (
    sa_family_t(AF_INET), barePort.bigEndian, inet_addr(address)
  )
  try withUnsafePointer(to: place) { pointer in
    let generic = UnsafeRawPointer(pointer).assumingMemoryBound(to: sockaddr.self)
    _ = try systemCall("attach") { attach(descriptor, generic, socklen_t(MemoryLayout<sockaddr_in>.size)) }
  }
  return descriptor
}

func serve() async throws {
  let listener = try bareSocket("0.0.0.0") { bind($0, $1, $2) }
  listen(listener, 1)
  startThread {
    var bytes = [UInt8](repeating: 0, count: 64)
    while case let caller = accept(listener, nil, nil), caller >= 0 {
      while case let count = read(caller, &bytes, 64), count > 0 { write(caller, bytes, count) }
      close(caller)
    }
  }
  let node = try Node(name: "server", serviceType: "bench", transports: [TCPTransport(port: libraryPort)])
  let (advertiser, session) = (Advertiser(node), Session(node, shape: .separate))
  try advertiser.start()
  try await node.waitUntilUp()
  Task { for await invitation in advertiser.invitations { try invitation.accept(into: session) } }
  try Files.writeAll(Array("ready\n".utf8), to: 1)
  await withTaskExecutorPreference(usesLinkExecutor ? node.linkExecutor : nil) {
    for await case .data(let message) in session.events where message.bytes.first == echoMark {
      _ = try? await session.send(message.bytes, to: message.peer.id)
    }
  }
}

func measure(_ mode: String, against address: String) async throws -> Double {
  var probe = [UInt8](repeating: echoMark, count: 64)
  if mode == "bare-round-trip" {
    let descriptor = try bareSocket(address) { connect($0, $1, $2) }
    return await medianMicroseconds {
      write(descriptor, probe, 64)
      read(descriptor, &probe, 64)
    }
  }
  let node = try Node(name: "client", serviceType: "bench", transports: [TCPTransport(port: 0)])
  let (session, server) = (Session(node), try await node.connect(to: "\(address):\(libraryPort)").id)
  try await Browser(node).invite(server, to: session)
  func exchange() async throws {
    try await session.send(probe, to: server)
    for await case .data in session.events { return }
  }
  var result: Double
  if mode == "flood" {
    let (message, start) = ([UInt8](repeating: 0, count: 100), ContinuousClock.now)
    for _ in 0..<floodCount { try await session.send(message, to: server) }
    try await exchange()
    result = Double(floodCount) / ((ContinuousClock.now - start) / .seconds(1))
  } else {
    result = try await withTaskExecutorPreference(usesLinkExecutor ? node.linkExecutor : nil) {
      try await medianMicroseconds(of: exchange)
    }
  }
  await node.stop()
  return result
}

func advertise(count: Int) async throws {
  let nodes = try (0..<count).map {
    try Node(name: "p\($0)", serviceType: "earshot", transports: [TCPTransport(port: 0)])
  }
  for node in nodes {
    try Advertiser(node).start()
    try await node.waitUntilUp()
  }
  try Files.writeAll(Array("ready\n".utf8), to: 1)
  try await Task.sleep(for: .seconds(3600))
  withExtendedLifetime(nodes) {}
}

let words = CommandLine.arguments
try await Task.detached {
  if words[1] == "advertise", let count = words.last.flatMap({ Int($0) }) { return try await advertise(count: count) }
  if words.count == 3 { print(try await measure(words[1], against: words[2])) } else { try await serve() }
}.value
