/// A request as it travels.
package struct Envelope: Codable, Sendable {
  package let version: Int
  /// Nil if it is not one that this release knows.
  package let request: Request?

  package init(_ request: Request) {
    version = Control.version
    self.request = request
  }

  package init(from decoder: any Decoder) throws {
    let container = try decoder.container(keyedBy: CodingKeys.self)
    version = try container.decode(Int.self, forKey: .version)
    request = try? container.decode(Request.self, forKey: .request)
  }
}
