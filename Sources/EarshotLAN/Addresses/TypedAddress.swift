import EarshotCore
import EarshotLinux
import Glibc

/// What a person typed to name a machine on the network.
enum TypedAddress: Equatable {
  case numeric(Endpoint)
  case name(String, port: UInt16)

  private static let mostResults: Int = 8

  /// Nil for what belongs to another transport, such as a Bluetooth address.
  init?(_ text: String, defaultPort: UInt16) throws(EarshotError) {
    func invalid(_ rule: String) -> EarshotError {
      EarshotError(.invalidArgument, "\"\(text.printable)\" is not a usable address: \(rule)")
    }
    let notation = "write host, host:port or [IPv6%interface]:port"
    guard let (host, digits) = Endpoint.split(text) else { throw invalid(notation) }
    let port = digits.map(Endpoint.port) ?? defaultPort
    let numeric = Endpoint(host: host, port: port ?? defaultPort)
    guard numeric != nil || Self.isHostName(host) else {
      if text.hasPrefix("[") { throw invalid(notation) }
      return nil
    }
    guard let port else { throw invalid("the port must be a number from 1 to 65535") }
    if let numeric {
      guard numeric.ip.isUnicast else { throw invalid("give the address of one machine") }
      self = .numeric(numeric)
    } else if host.allSatisfy({ $0.isNumber || $0 == "." }) {
      // The C library would take "10.1" for 10.0.0.1.
      throw invalid("an IPv4 address is four numbers from 0 to 255")
    } else {
      self = .name(String(host), port: port)
    }
  }

  func endpoints() async throws(EarshotError) -> [Endpoint] {
    switch self {
    case .numeric(let endpoint):
      return [endpoint]
    case .name(let name, let port):
      do {
        return try await runBlocking { try Self.lookUp(name, port: port) }
      } catch {
        throw error as? EarshotError ?? Self.notFound(name, because: "no answer came in time")
      }
    }
  }

  private static func isHostName(_ host: Substring) -> Bool {
    (1...253).contains(host.utf8.count)
      && host.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "-._".contains($0)) }
  }

  private static func lookUp(_ name: String, port: UInt16) throws(EarshotError) -> [Endpoint] {
    var hints = addrinfo()
    hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
    var list: UnsafeMutablePointer<addrinfo>?
    let failure = getaddrinfo(name, String(port), &hints, &list)
    guard failure == 0, let list else {
      throw notFound(name, because: String(cString: gai_strerror(failure)).lowercased())
    }
    defer { freeaddrinfo(list) }
    var found: [Endpoint] = []
    for entry in sequence(first: list.pointee, next: { $0.ai_next?.pointee }) where found.count < mostResults {
      guard let raw = entry.ai_addr, let endpoint = Endpoint(socketAddress: raw) else { continue }
      if endpoint.ip.isUnicast, !found.contains(endpoint) { found.append(endpoint) }
    }
    if found.isEmpty { throw notFound(name, because: "it has no unicast address") }
    return found
  }

  private static func notFound(_ name: String, because reason: String) -> EarshotError {
    EarshotError(.unreachable, "cannot find the host \(name) (\(reason)); check the name, or give its IP address")
  }
}
