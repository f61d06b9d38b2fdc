/// What the process that serves a link is told at its start.
package struct GatewaySetup: Codable, Sendable {
  package let secret: String
  /// Tried in this order. Zero is any free one.
  package let ports: [UInt16]
  /// Nil for plain HTTP.
  package let certificate: WebCertificate?

  package init(secret: String, ports: [UInt16], certificate: WebCertificate?) {
    (self.secret, self.ports, self.certificate) = (secret, ports, certificate)
  }
}

/// Its answer.
package enum GatewayStart: Codable, Sendable {
  case listening(port: UInt16)
  case failure(Failure)
}

/// A self-signed certificate and its key, in PEM.
package struct WebCertificate: Codable, Sendable {
  package let key: String
  package let certificate: String
  package let fingerprint: String

  package init(key: String, certificate: String, fingerprint: String) {
    (self.key, self.certificate, self.fingerprint) = (key, certificate, fingerprint)
  }
}

/// All that the page's process can ask of the service. Many calls are under way at once, so each has a number.
package struct GuestCall: Codable, Sendable {
  package enum Request: Codable, Sendable {
    /// Waits until there are entries, or the standing is no longer the one that the page knows.
    /// The cursor also acknowledges all before it.
    case news(after: GuestCursor?, known: GuestNews.Standing?)
    case knock(name: String)
    case leave
    case post(id: String, text: String)
    case play(GameMove)
    /// Gets `path`, where the bytes go; or `done`, if the file is stored already.
    case beginUpload(id: String, size: Int)
    case finishUpload(id: String, name: String)
    /// Gets `file`.
    case download(Int64)
    case downloaded(Int64)
    /// Gets `file`.
    case cardImage(Int64)
  }

  package let number: Int
  /// The browser's cookie.
  package let token: String
  package let request: Request

  package init(number: Int, token: String, request: Request) {
    (self.number, self.token, self.request) = (number, token, request)
  }
}

/// The service's answer to the call with that number.
package struct GuestAnswer: Codable, Sendable {
  package enum Reply: Codable, Sendable {
    case done
    case news(GuestNews)
    case game(GuestNews.Drawing)
    case path(String)
    case file(path: String, name: String)
    case refusal(GuestRefusal)
  }

  package let number: Int
  package let reply: Reply

  package init(number: Int, reply: Reply) { (self.number, self.reply) = (number, reply) }
}

/// An HTTP status, and a sentence for the guest. After 429 and 503 the page tries again.
package struct GuestRefusal: Error, Codable, Equatable {
  package static let notIn: GuestRefusal = GuestRefusal(403, "You are not in this chat.")
  package static let notFound: GuestRefusal = GuestRefusal(404, "There is nothing at this address.")

  package let status: Int
  package let message: String

  package init(_ status: Int, _ message: String) { (self.status, self.message) = (status, message) }
}
