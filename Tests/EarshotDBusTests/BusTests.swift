import EarshotDBus
import EarshotLinux
import Glibc
import TestSupport
import Testing

@BusActor
@Suite(.timeLimit(.minutes(1)))
struct BusTests {
  private let daemon: PrivateBus

  init() throws { daemon = try PrivateBus() }

  private func message(to peer: String?, path: String = "/echo", _ arguments: [BusValue] = []) -> BusMessage {
    BusMessage(peer: peer, path: path, interface: "org.example.Test", member: "Echo", arguments: arguments)
  }

  /// Starts the daemon, and a client that echoes calls at `/echo`.
  private func withEcho(_ body: @BusActor (Bus, String) async throws -> Void) async throws {
    try daemon.start()
    let client = Client(of: daemon)
    defer { client.bus.stop() }
    client.bus.export(at: "/echo") { .success($0.arguments) }
    try await body(client.bus, try await client.uniqueName())
  }

  @Test func everyTypeSurvivesARoundTrip() async throws {
    let values: [BusValue] = [
      .byte(255), .bool(true), .int16(-2), .uint16(65_535), .int32(.min), .uint32(.max), .int64(.min), .uint64(.max),
      .double(0.5), .string("Việt 你好"), .objectPath("/a/b"), .signature("a{sv}"), .strings([]), .bytes([0, 1]),
      .structure([.string(""), .variant(.variant(.bool(false)))]), .properties(["list": .strings(["x"])]),
      .string(String(repeating: "more than a socket holds ", count: 100_000)),
    ]
    try await withEcho { bus, name in
      let echoed = try await bus.call(message(to: name, values))
      #expect(echoed == values)
    }
  }

  @Test func callsSentTogetherArriveInOrderAmongOthers() async throws {
    try await withEcho { bus, name in
      var received: [BusValue] = []
      bus.export(at: "/log") { call in
        received += call.arguments
        return .success([])
      }
      try await bus.call(message(to: name, path: "/log", [.byte(1)]))
      try await bus.callTogether([2, 3].map { message(to: name, path: "/log", [.byte($0)]) })
      #expect(received == [1, 2, 3].map(BusValue.byte))
      try await bus.call(message(to: name, path: "/log", [.byte(4)]))
      #expect(received.last == .byte(4))
    }
  }

  @Test func aDescriptorArrivesAsACopyThatClosesWithItsMessage() async throws {
    var ends: [Int32] = [0, 0]
    try #require(socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0, &ends) == 0)
    defer { close(ends[0]) }
    try await withEcho { bus, name in
      let reply = try await bus.call(message(to: name, [.descriptor(BusDescriptor(owning: ends[1]))]))
      #expect(reply.first?.asDescriptor?.take().map { copy in (write(copy, "x", 1), close(copy)).0 } == 1)
    }
    let near = ends[0]
    let counts = try await runBlocking {
      var byte: UInt8 = 0
      return [read(near, &byte, 1), read(near, &byte, 1)]
    }
    #expect(counts == [1, 0])
  }

  /// A closure among a test's arguments can crash Swift 6.0.
  private nonisolated static let tooDeep: BusValue = (0..<80).reduce(.byte(1)) { inner, _ in .variant(inner) }

  @Test(arguments: [
    BusValue.string("a\0b"), .objectPath("no/slash"), .signature("a{"), .structure([]), .array(of: "", []),
    .array(of: "ss", []), .array(of: "s", [.byte(1)]), .entry(.string("outside"), .byte(1)),
    .variant(.entry(.byte(1), .byte(1))), .array(of: "{vs}", []), .properties(["deep": .objectPath("")]),
    tooDeep, .descriptor(BusDescriptor(owning: -1)),
  ])
  func aBadValueIsAnErrorAndTheConnectionLives(value: BusValue) async throws {
    try await withEcho { bus, name in
      let error = await thrown(BusError.self) { try await bus.call(message(to: name, [value])) }
      #expect(error?.name == BusError.invalidArguments)
      let echoed = try await bus.call(message(to: name, [.byte(1)]))
      #expect(echoed == [.byte(1)])
    }
  }

  @Test func badNamesAreErrors() async throws {
    try await withEcho { bus, name in
      let fields: [WritableKeyPath<BusMessage, String>] = [\.path, \.interface, \.member]
      let calls = fields.map { field in
        var call = message(to: name)
        call[keyPath: field] = "not valid"
        return call
      }
      for call in calls + [message(to: "not valid")] {
        let error = await thrown(BusError.self) { try await bus.call(call) }
        #expect(error?.name == BusError.invalidArguments)
      }
    }
  }

  @Test func anObjectsFailuresReachTheCaller() async throws {
    try await withEcho { bus, name in
      let refusal = BusError("org.example.No", "never")
      bus.export(at: "/refuses") { _ in .failure(refusal) }
      bus.export(at: "/garbles") { _ in .success([.objectPath("")]) }
      bus.export(at: "/echo", nil)
      let expected = ["/refuses": refusal.name, "/garbles": BusError.invalidArguments, "/echo": BusError.unknownObject]
      for (path, errorName) in expected {
        let error = await thrown(BusError.self) { try await bus.call(message(to: name, path: path)) }
        #expect(error?.name == errorName)
      }
    }
  }

  @Test func anAbsentOrLostBusIsJoinedWhenItAppearsAndSignalsFlowAgain() async throws {
    let client = Client(of: daemon, matching: ["type='signal',interface='org.example.Test'"])
    defer { client.bus.stop() }
    for member in ["First", "Second"] {
      #expect(try await client.failure().name == BusError.disconnected)
      await #expect(throws: BusError.self) { try await client.bus.call(.toBus("GetId")) }
      try daemon.start()
      let name = try await client.uniqueName()
      try client.bus.emit(BusMessage(peer: nil, path: "/", interface: "org.example.Test", member: member))
      #expect(try await client.signal(member).peer == name)
      daemon.stop()
    }
  }

  @Test func aMuteBusTimesOutAndHoldsUpNoOther() async throws {
    let mute = try PrivateBus()
    try mute.start()
    let early = Client(of: mute)
    defer { early.bus.stop() }
    try await early.uniqueName()
    mute.freeze()
    let late = Client(of: mute, timeout: .milliseconds(200))
    defer { late.bus.stop() }

    try await withEcho { bus, name in
      let echoed = try await bus.call(message(to: name, [.byte(7)]))
      #expect(echoed == [.byte(7)])
    }
    #expect(try await late.failure().name == BusError.noReply)
    let error = await thrown(BusError.self) {
      try await early.bus.call(.toBus("GetId"), timeout: .milliseconds(10))
    }
    #expect(error?.name == BusError.noReply)
    mute.thaw()
    #expect(try await early.bus.call(.toBus("GetId")).count == 1)
  }

  @Test func stoppingFailsTheCallsUnderWay() async throws {
    try await withEcho { bus, name in
      let reply = await withCheckedContinuation { continuation in
        bus.call(message(to: name)) { continuation.resume(returning: $0) }
        bus.stop()
      }
      #expect(throws: BusError.self) { try reply.get() }
    }
  }
}
