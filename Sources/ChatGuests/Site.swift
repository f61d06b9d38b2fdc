import ChatControl
import Earshot
import EarshotLinux

/// Checks each request, and finds what answers it. Everything lies under the link's secret.
final class Site: Sendable {
  private static let cookie: String = "earshot-guest"

  private let secret: String
  private let isEncrypted: Bool
  private let service: ServiceLine
  private let uploads: Uploads
  private let downloads: Downloads
  private let allowances: Locked<[String: TokenBucket]> = Locked([:])

  init(secret: String, isEncrypted: Bool, service: ServiceLine) {
    (self.secret, self.isEncrypted, self.service) = (secret, isEncrypted, service)
    (uploads, downloads) = (Uploads(service: service), Downloads(service: service))
  }

  func route(_ request: HTTPRequest) throws -> HTTPHandler {
    try checkOrigin(of: request)
    let parts = request.path.utf8.split(separator: .slash).map { String(decoding: $0, as: UTF8.self) }
    // Comparing hashes takes a time that says nothing about the secret.
    guard SHA256.hash(Array((parts.first ?? "").utf8)) == SHA256.hash(Array(secret.utf8)) else {
      throw GuestRefusal(404, "This link is wrong, or has ended. Ask for a new one.")
    }
    try charge(request.callerAddress)
    let (name, argument) = (parts.dropFirst().first ?? "", parts.dropFirst(2).first ?? "")
    guard request.method == "POST" else {
      guard request.method == "GET" else { throw GuestRefusal(405, "Only GET and POST are served.") }
      try checkLength(of: request, atMost: 0)
      return HTTPHandler { try self.get(name, argument, request) }
    }
    let token = try token(of: request)
    if name == "upload" {
      try checkLength(of: request, atMost: Guest.fileBytes)
      return try uploads.receive(argument, request, for: token)
    }
    try checkLength(of: request, atMost: Guest.textBytes)
    var body: [UInt8] = []
    return HTTPHandler(take: { body += $0 }) {
      try self.post(name, argument, String(decoding: body, as: UTF8.self), for: token)
    }
  }

  /// A page elsewhere that points a name of its own at us, or sends us a form, fails one of the two.
  private func checkOrigin(of request: HTTPRequest) throws {
    let address = request.ownAddress
    guard request.header("Host") == address else { throw GuestRefusal(421, "Open the link exactly as it was given.") }
    let origin = "\(isEncrypted ? "https" : "http")://\(address)"
    guard request.header("Origin") ?? (request.method == "POST" ? nil : origin) == origin else {
      throw GuestRefusal(403, "Only the guest page itself may ask this.")
    }
  }

  private func checkLength(of request: HTTPRequest, atMost limit: Int) throws {
    guard request.header("Transfer-Encoding") == nil else {
      throw GuestRefusal(411, "A request must state its length.")
    }
    guard let length = Int(request.header("Content-Length") ?? "0"), (0...limit).contains(length) else {
      throw GuestRefusal(413, "That is too long: the limit is \(limit >> 10) KiB.")
    }
  }

  private func charge(_ address: String) throws {
    let isAllowed = allowances.withLock { allowances in
      if allowances.count > 1024 { allowances = [:] }
      return allowances[address, default: TokenBucket(size: 2000, refill: .milliseconds(2))].take(
        now: Reactor.shared.now)
    }
    guard isAllowed else { throw GuestRefusal(429, "Too many requests. Wait a moment.") }
  }

  private func token(of request: HTTPRequest) throws -> String {
    guard let token = request.cookie(Self.cookie), token.utf8.count == 32, token.isHexadecimalID else {
      throw GuestRefusal(401, "This page needs cookies, to know you again. Allow them, and reload.")
    }
    return token
  }

  private func get(_ name: String, _ argument: String, _ request: HTTPRequest) throws -> HTTPResponse {
    func number(_ text: String?) throws -> Int64 {
      guard let number = text.flatMap({ Int64($0) }), number >= 0 else { throw GuestRefusal.notFound }
      return number
    }
    switch name {
    case "": return page(for: request)
    case "news":
      let cursor = try request.parameter("item").map {
        GuestCursor(
          item: try number($0), happening: try number(request.parameter("happening")),
          event: try number(request.parameter("event")))
      }
      let known = request.parameter("standing").flatMap(GuestNews.Standing.init)
      guard case .news(let news) = try service.ask(.news(after: cursor, known: known), for: token(of: request)) else {
        break
      }
      return try HTTPResponse(json: news)
    case "file", "image":
      return try downloads.file(number(argument), asImage: name == "image", request, for: token(of: request))
    case "card": return try downloads.cardImage(number(argument), request, for: token(of: request))
    case "progress": return try HTTPResponse(json: downloads.progress(of: number(argument), for: token(of: request)))
    case "program":
      return try argument.isEmpty ? HTTPResponse(json: downloads.programFacts()) : downloads.program(request)
    default:
      if let asset = Self.assets[name] {
        return HTTPResponse(.bytes(asset.bytes), type: "\(asset.type); charset=utf-8")
      }
    }
    throw GuestRefusal.notFound
  }

  private func post(_ name: String, _ argument: String, _ text: String, for token: String) throws -> HTTPResponse {
    let request: GuestCall.Request =
      switch (name, argument) {
      case ("knock", _): .knock(name: text)
      case ("leave", _): .leave
      case ("message", _): .post(id: argument, text: text)
      case ("game", "start"): .play(.start)
      case ("game", "picture"): .play(.send(Picture(text)))
      case ("game", "end"): .play(.giveUp)
      default: throw GuestRefusal.notFound
      }
    guard case .game(let drawing) = try service.ask(request, for: token) else { return try HTTPResponse(json: true) }
    return try HTTPResponse(json: drawing)
  }

  /// The cookie is set before the guest asks to join, so that asking twice makes one guest. One who has gone needs another.
  private func page(for request: HTTPRequest) -> HTTPResponse {
    var response = HTTPResponse(.bytes(PackageResources.index_html), type: "text/html; charset=utf-8")
    guard request.path == "/\(secret)/" else {
      (response.status, response.headers["Location"]) = (302, "/\(secret)/")
      return response
    }
    // With Strict, a link that is opened from another app would come without the cookie, and replace it.
    let known = request.parameter("again") == nil ? try? token(of: request) : nil
    let token = known ?? Hex.encode((0..<16).map { _ in UInt8.random(in: 0...255) })
    response.headers["Set-Cookie"] =
      "\(Self.cookie)=\(token); Path=/\(secret)/; Max-Age=2592000; HttpOnly; SameSite=Lax\(isEncrypted ? "; Secure" : "")"
    return response
  }

  private static let assets: [String: (bytes: [UInt8], type: String)] = [
    "style.css": (PackageResources.style_css, "text/css"), "icon.svg": (PackageResources.icon_svg, "image/svg+xml"),
    "main.js": (PackageResources.main_js, "text/javascript"), "host.js": (PackageResources.host_js, "text/javascript"),
    "outbox.js": (PackageResources.outbox_js, "text/javascript"),
    "view.js": (PackageResources.view_js, "text/javascript"),
    "drawing.js": (PackageResources.drawing_js, "text/javascript"),
  ]
}
