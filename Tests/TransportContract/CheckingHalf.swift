import EarshotCore
import EarshotTransport

/// Dials a `ServingHalf`, and throws the first breach of the contract.
package struct CheckingHalf: Sendable {
  /// More than any kernel buffers for an echo that nobody reads.
  private static let mostBuffered: Int = 128 << 20
  /// Its length is prime, so that a lost or repeated block of any usual size shows.
  private static let pattern: [UInt8] = (0..<65_521).map { UInt8(truncatingIfNeeded: ($0 &* 2_654_435_761) >> 13) }

  private let end: ObservedTransport
  private let address: String

  package init(_ end: ObservedTransport, address: String) {
    self.end = end
    self.address = address
  }

  /// `passed` is told the name of each rule that held.
  package func run(passed: (String) -> Void = { _ in }) async throws {
    try await end.statusOnceUp()
    passed("a status comes first")
    try await checkBadAddresses()
    passed("a bad address is an invalid argument")

    let first = try await open(.echo)
    defer { first.link.close() }
    for size in [1, 1000, 100_000] { try await exchange(on: first, total: size) }
    passed("bytes arrive whole and in order both ways")
    let buffered = try fill(first)
    try await exchange(on: first, total: buffered + 10_000, alreadySent: buffered)
    passed("a full link pushes back and resumes")
    try first.closeAndCheck()
    passed("close is idempotent, and read and write throw after it")

    try await checkCancelledDial()
    passed("a cancelled dial ends")

    let second = try await open(.echo)
    defer { second.link.close() }
    try await exchange(on: second, total: 1000)
    try second.closeAndCheck()
    passed("close reaches the listener, and a redial works")

    try await checkHangUp()
    passed("close reaches the dialler")
  }

  private func open(_ request: Request) async throws -> ObservedLink {
    let link = ObservedLink(starting: try await end.transport.dial(address), scheduler: end.scheduler)
    if link.link.details.address.isEmpty { throw Breach("a dialled link names no address") }
    try await link.write([request.rawValue])
    return link
  }

  private func checkBadAddresses() async throws {
    for bad in ["", "not an \u{1B}[2J address"] {
      do throws(EarshotError) {
        try await end.transport.dial(bad).close()
      } catch {
        guard error.code == .invalidArgument else { throw Breach("\"\(bad.printable)\" gave \(error.code.name)") }
        guard error.message == error.message.printable else { throw Breach("an error repeats control characters") }
        continue
      }
      throw Breach("\"\(bad.printable)\" was dialled")
    }
  }

  /// The dial may win the race, and then its link is closed.
  private func checkCancelledDial() async throws {
    let ended = Promise<Bool>()
    let dial = Task {
      (try? await end.transport.dial(address))?.close()
      ended.fulfil(true)
    }
    await Task.yield()
    dial.cancel()
    if try await ended.value(within: .seconds(10), on: end.scheduler) == nil {
      throw Breach("a cancelled dial carried on")
    }
  }

  private func checkHangUp() async throws {
    let link = try await open(.hangUp)
    defer { link.link.close() }
    do {
      _ = try await link.read()
      throw Breach("bytes arrived that nobody sent")
    } catch is EarshotError {
      if (try? link.readNow()) != nil { throw Breach("read threw only once on an ended link") }
      try link.closeAndCheck()
    }
  }

  /// Writes without reading the echo until the link is full, and returns the count.
  private func fill(_ link: ObservedLink) throws -> Int {
    var sent = 0
    while sent < Self.mostBuffered {
      let count = try link.writeNow(Self.bytes(from: sent, upTo: .max))
      if count == 0 { return sent }
      sent += count
    }
    throw Breach("the link took \(sent) unread bytes without pushing back")
  }

  /// Sends the pattern and compares its echo.
  private func exchange(on link: ObservedLink, total: Int, alreadySent: Int = 0) async throws {
    var sent = alreadySent
    var received = 0
    while received < total {
      var echo = try await link.retry(until: "the echo of \(total) bytes was whole") { () -> ArraySlice<UInt8>? in
        while sent < total, case let count = try link.writeNow(Self.bytes(from: sent, upTo: total)), count > 0 {
          sent += count
        }
        let echo = try link.readNow()
        return echo.isEmpty ? nil : echo
      }
      guard received + echo.count <= sent else { throw Breach("more bytes came back than were sent") }
      while !echo.isEmpty {
        let expected = Self.bytes(from: received, upTo: received + echo.count)
        guard echo.starts(with: expected) else { throw Breach("the bytes after offset \(received) were changed") }
        echo = echo.dropFirst(expected.count)
        received += expected.count
      }
    }
  }

  /// The next run of the endlessly repeated pattern.
  private static func bytes(from offset: Int, upTo end: Int) -> ArraySlice<UInt8> {
    pattern[(offset % pattern.count)...].prefix(end - offset)
  }
}
