import EarshotCore
import EarshotTransport

/// Answers one `CheckingHalf`.
///
/// It serves one link at a time, so an answer on a new link proves that the end of the last one arrived.
package struct ServingHalf: Sendable {
  private let end: ObservedTransport

  package init(_ end: ObservedTransport) { self.end = end }

  /// Returns once the checking half has asked it to hang up.
  package func run() async throws {
    try await end.statusOnceUp()
    while true {
      let link = ObservedLink(starting: try await end.nextAccepted(), scheduler: end.scheduler)
      defer { link.link.close() }
      if link.link.details.address.isEmpty { throw Breach("an accepted link names no address") }
      let request = try await serve(link)
      try link.closeAndCheck()
      if request == .hangUp { return }
    }
  }

  /// Nil for a link that ended unused, as that of a cancelled dial may.
  private func serve(_ link: ObservedLink) async throws -> Request? {
    var request: Request?
    do {
      let first = try await link.read()
      request = first.first.flatMap(Request.init)
      guard let request else { throw Breach("the first byte on a link was not the one sent") }
      if request == .hangUp { return request }
      try await link.write(first.dropFirst())
      while true { try await link.write(try await link.read()) }
    } catch is EarshotError {
      return request
    }
  }
}
