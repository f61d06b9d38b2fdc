import ChatControl
import ChatCore
import ChatPlatform
import Earshot
import EarshotLinux
import FoundationEssentials
import Glibc

/// What is kept of an open link, so that it outlives a restart of the service.
struct GuestLink: Codable {
  /// 128 bits, as they stand in the address.
  let secret: String
  let room: String?
  let certificate: WebCertificate?
  let needsHotspot: Bool
  var port: UInt16 = 0
  var expires: Int64

  /// Names it in the database, which need not hold the secret.
  var id: String { Hex.encode(SHA256.hash(Array(secret.utf8)).prefix(8)) }
}

/// Opens and closes the links to the guest page, each with a process of its own.
@MainActor
final class GuestLinks {
  private static let most: Int = 8
  /// The first ports to try, so that a firewall can be opened for them.
  private static let ports: [UInt16] = Array(47480..<47488)
  /// Lets waiting pages hear that they have been ended.
  private static let lastWords: Duration = .milliseconds(200)

  private let loop: Loop
  private let door: GuestDoor
  private let desk: GuestDesk
  private let path: String
  private var links: [GuestLink] = []
  private var gateways: [String: Gateway] = [:]
  private var hotspot: Hotspot?
  /// The last change. Each waits for the one before, since they all wait for other processes on the way.
  private var change: Task<Void, Never>?
  private var expiry: Task<Void, any Error>?

  init(loop: Loop, door: GuestDoor, desk: GuestDesk, path: String) {
    (self.loop, self.door, self.desk, self.path) = (loop, door, desk, path)
  }

  var summaries: [GuestLinkSummary] { links.map(summary) }

  /// A hotspot has ended with the last service, and so has its link.
  func resume() async throws {
    let kept: [GuestLink] = (try? Files.read(path).map(JSONLine.decode)) ?? []
    for link in kept where link.expires > Time.now.date && !link.needsHotspot {
      do {
        try await serve(link, on: [link.port])
        links.append(link)
      } catch {
        loop.notice("A link for guests has ended: \(Failure(error)).", .warning)
      }
    }
    try door.end(loop.core.directory.guests.filter { guest in !links.contains { $0.id == guest.link } })
    if !kept.isEmpty { try save() }
  }

  func open(room name: String?, lifetime: Double, isEncrypted: Bool, withHotspot: Bool) async throws -> GuestLinkSummary
  {
    try await inTurn { [self] in
      let room = try name.map { try loop.core.directory.room(called: $0, forInviting: 0).id.description }
      let expires = Time.now.date + Control.duration(min(lifetime, GuestLinkSummary.longestLifetime)).wholeMilliseconds
      let known = links.firstIndex {
        $0.room == room && ($0.certificate != nil) == isEncrypted && ($0.needsHotspot || !withHotspot)
      }
      if let known {
        links[known].expires = expires
      } else {
        try await add(room: room, isEncrypted: isEncrypted, withHotspot: withHotspot, expires: expires)
      }
      try save()
      return summary(of: links[known ?? links.count - 1])
    }
  }

  /// Ends those links, with their guests.
  func close(where isEnded: @escaping @MainActor (GuestLink) -> Bool) async throws {
    try await inTurn { [self] in
      let ended = links.filter { isEnded($0) }.map(\.id)
      guard !ended.isEmpty else { return }
      try door.close(links: ended)
      links.removeAll { ended.contains($0.id) }
      try? await Task.sleep(for: Self.lastWords)
      for id in ended { await gateways.removeValue(forKey: id)?.stop() }
      await releaseHotspot()
      try save()
    }
  }

  /// The links stay stored, for the next start.
  func stop() async {
    expiry?.cancel()
    let hotspot = hotspot.take()
    async let radioIsBack: Void? = hotspot?.stop()
    while let (_, gateway) = gateways.popFirst() { await gateway.stop() }
    await radioIsBack
  }

  private func add(room: String?, isEncrypted: Bool, withHotspot: Bool, expires: Int64) async throws {
    guard links.count < Self.most else {
      throw Failure(.failed, "\(Self.most) links are open already; `earshot guest close` ends them")
    }
    guard withHotspot || !browserAddresses().isEmpty else {
      throw Failure(.failed, "this machine is on no network that a phone could use; join one, or add --hotspot")
    }
    let bits = Data((0..<16).map { _ in UInt8.random(in: 0...255) }).base64EncodedString()
    let secret = String(bits.compactMap { ["+": "-", "/": "_", "=": nil][$0] ?? $0 })
    var link = GuestLink(
      secret: secret, room: room, certificate: isEncrypted ? try Self.makeCertificate() : nil,
      needsHotspot: withHotspot,
      expires: expires)
    link.port = try await serve(link, on: Self.ports + [0])
    do {
      if withHotspot, hotspot == nil { hotspot = try await Hotspot { [weak self] in self?.loseHotspot(because: $0) } }
    } catch {
      await gateways.removeValue(forKey: link.id)?.stop()
      throw error
    }
    links.append(link)
  }

  @discardableResult
  private func serve(_ link: GuestLink, on ports: [UInt16]) async throws -> UInt16 {
    let gateway = try await Gateway(GatewaySetup(secret: link.secret, ports: ports, certificate: link.certificate))
    gateways[link.id] = gateway
    Task { [id = link.id] in
      await gateway.serve { [self] call in await desk.answer(call, on: links.first { $0.id == id } ?? link) }
      try await Task.sleep(for: .seconds(1))
      try await inTurn { [self] in
        guard gateways[id] === gateway else { return }
        loop.log.write("the guest page's process has ended, and is started again", .warning)
        do { try await serve(link, on: [gateway.port]) } catch {
          loop.notice("A link for guests has ended: \(Failure(error)).", .warning)
          Task { try await close { $0.id == id } }
        }
      }
    }
    return gateway.port
  }

  private func loseHotspot(because reason: String) {
    loop.notice("The hotspot has ended, and its guests with it: \(reason).", .warning)
    Task { try await close(where: \.needsHotspot) }
  }

  private func releaseHotspot() async { if !links.contains(where: \.needsHotspot) { await hotspot.take()?.stop() } }

  /// Also sets the timer for the next link to end.
  private func save() throws {
    expiry?.cancel()
    guard let next = links.map(\.expires).min() else { return _ = unlink(path) }
    expiry = Task {
      // The date may jump, and the machine may sleep.
      while Time.now.date < next { try await Task.sleep(for: .milliseconds(min(next - Time.now.date, 10_000))) }
      loop.notice("A link for guests has expired.")
      Task { try await close { $0.expires <= next } }
    }
    do {
      try Files.writeAtomically(JSONLine.encode(links), to: path)
    } catch let error as SystemError {
      loop.notice(
        "Links for guests will not outlive a restart, as \(path) cannot be written: \(error.reason).", .warning)
    }
  }

  private func inTurn<Value: Sendable>(_ body: @escaping @MainActor () async throws -> Value) async throws -> Value {
    let task = Task { [change] in
      await change?.value
      return try await body()
    }
    change = Task { _ = await task.result }
    return try await task.value
  }

  private func summary(of link: GuestLink) -> GuestLinkSummary {
    let hotspot = link.needsHotspot ? hotspot : nil
    let scheme = link.certificate == nil ? "http" : "https"
    return GuestLinkSummary(
      urls: browserAddresses(on: hotspot?.interface).map { "\(scheme)://\($0):\(link.port)/\(link.secret)/" },
      expires: link.expires, room: loop.core.directory.room(link.room.flatMap { RoomID($0) })?.name,
      fingerprint: link.certificate?.fingerprint, hotspot: hotspot?.summary)
  }

  private static func makeCertificate() throws -> WebCertificate {
    let made = try SelfSignedCertificate()
    return WebCertificate(key: made.keyPEM, certificate: made.certificatePEM, fingerprint: Hex.encode(made.fingerprint))
  }
}
