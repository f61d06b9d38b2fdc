import EarshotCore
import EarshotLinux
import EarshotTransport
import TransportContract

/// Lets a scenario drive one transport: a command on each line of input, an event on each line of output.
final class RemoteControl: Sendable {
  private let transport: any Transport
  private let links: Locked<[any Link]> = Locked([])

  init(_ transport: any Transport) { self.transport = transport }

  /// Stops cleanly at the end of input.
  func run() async throws {
    let id = PeerID(digest: (0..<PeerID.byteCount).map { _ in UInt8.random(in: 0...255) })
    let beacon = Beacon(serviceType: try ServiceType("contract"), id: id)
    transport.start(as: beacon) { event in
      switch event {
      case .status(let status): say("status \(status.state) \(status.reason ?? status.detail ?? "")")
      case .accepted(let link): self.adopt(link)
      case .notice(let text): say("notice \(text)")
      }
    }
    transport.discovery?.start(as: beacon) { event in
      switch event {
      case .sighted(let sighting): say("sighted \(sighting.address)")
      case .lost(let address): say("lost \(address)")
      case .impaired(let reason): say("impaired \(reason ?? "no longer")")
      }
    }
    while let line = try await runBlocking({ readLine() }) {
      try await perform(line.split(separator: " ").map(String.init))
    }
    closeLinks()
    await transport.discovery?.stop()
    await transport.stop()
  }

  private func perform(_ words: [String]) async throws {
    switch (words.first, words.dropFirst().first) {
    case ("be", let visibility?):
      let search: Presence.Search = words.contains("eager") ? .eager : words.contains("background") ? .background : .off
      let name = visibility == "visible" ? try DisplayName("probe") : nil
      transport.discovery?.update(Presence(advertisedName: name, search: search))
    case ("dial", let address?):
      do {
        adopt(try await transport.dial(address))
        say("dial succeeded")
      } catch {
        say("dial failed \(error.code.name): \(error)")
      }
    case ("give-up", let address?):
      let dial = Task { try await transport.dial(address).close() }
      try await Task.sleep(for: .milliseconds(5))
      dial.cancel()
      _ = await dial.result
    case ("send", let text?):
      for link in links.withLock({ $0 }) { _ = try? Array(text.utf8).withUnsafeBytes { try link.write($0) } }
    case ("strength", _):
      say("strength \(await links.withLock { $0.last }?.signalStrength().map(String.init) ?? "unknown")")
    case ("expect-call", _):
      await transport.expectCall()
      say("expecting")
    case ("close", _):
      closeLinks()
    default:
      throw Breach("unknown command: \(words)")
    }
  }

  private func closeLinks() {
    for link in links.withLock({ $0 }) { link.close() }
    links.withLock { $0 = [] }
  }

  private func adopt(_ link: any Link) {
    links.withLock { $0.append(link) }
    say("linked \(link.details.address)")
    link.start { self.drain(link) }
  }

  private func drain(_ link: any Link) {
    var buffer = [UInt8](repeating: 0, count: 64 * 1024)
    do {
      while case let count = try buffer.withUnsafeMutableBytes({ try link.read(into: $0) }), count > 0 {
        say("received \(String(decoding: buffer[..<count], as: UTF8.self).printable)")
      }
    } catch {
      link.close()
      links.withLock { $0.removeAll { $0 === link } }
      say("ended \(error)")
    }
  }
}
