import ChatPlatform
import Earshot
import EarshotLinux
import Glibc

/// Serves files, only ever as downloads or as plain images.
final class Downloads: Sendable {
  struct ProgramFacts: Encodable {
    let name: String
    let size: Int
    let sha256: String
  }

  /// SVG is left out, since it can hold a script.
  private static let imageTypes: [String: String] = [
    "png": "image/png", "jpg": "image/jpeg", "jpeg": "image/jpeg", "gif": "image/gif", "webp": "image/webp",
  ]

  private let service: ServiceLine
  /// For each guest, how far the latest downloads have come.
  private let reached: Locked<[String: [Int64: Int]]> = Locked([:])
  /// Held open, so that it matches its checksum after an upgrade too.
  private let programCopy: Locked<(file: OpenFile, facts: ProgramFacts)?> = Locked(nil)

  init(service: ServiceLine) { self.service = service }

  func file(_ key: Int64, asImage: Bool, _ request: HTTPRequest, for token: String) throws -> HTTPResponse {
    let response = try serve(service.ask(.download(key), for: token), asImage: asImage, request)
    guard case .file(let body) = response.body else { return response }
    body.onDelivery = { [service] in _ = try? service.ask(.downloaded(key), for: token) }
    guard !asImage else { return response }
    reached.withLock { if $0[token, default: [:]].count >= 64 { $0[token] = [:] } }
    body.onProgress = { [reached] offset in reached.withLock { $0[token, default: [:]][key] = offset } }
    return response
  }

  func progress(of key: Int64, for token: String) -> Int { reached.withLock { $0[token]?[key] ?? 0 } }

  func cardImage(_ item: Int64, _ request: HTTPRequest, for token: String) throws -> HTTPResponse {
    try serve(service.ask(.cardImage(item), for: token), asImage: true, request)
  }

  func programFacts() throws -> ProgramFacts { try openProgram().facts }

  func program(_ request: HTTPRequest) throws -> HTTPResponse {
    let (file, facts) = try openProgram()
    return try serve(file, named: facts.name, type: nil, request)
  }

  /// The header for a download. Percent-encoding leaves nothing in the name that could end it.
  static func disposition(for name: String) -> String {
    let encoded = name.printable.utf8.map { byte in
      byte < 128 && isalnum(Int32(byte)) != 0 || ".-_".utf8.contains(byte)
        ? String(Unicode.Scalar(byte)) : "%\(Hex.encode([byte]))"
    }
    return "attachment; filename*=UTF-8''\(encoded.joined())"
  }

  /// Only the form with which browsers resume. For any other, the whole file is a valid answer.
  static func start(ofRange header: String, size: Int) -> Int? {
    guard header.hasPrefix("bytes="), header.hasSuffix("-") else { return nil }
    return Int(header.dropFirst("bytes=".count).dropLast()).flatMap { (0..<size).contains($0) ? $0 : nil }
  }

  private func openProgram() throws -> (file: OpenFile, facts: ProgramFacts) {
    try programCopy.withLock { copy in
      if let copy { return copy }
      guard let file = SelfContainedProgram.open() else {
        throw GuestRefusal(404, "The host has no copy of the program.")
      }
      let (size, checksum) = (try file.status().st_size, try SelfContainedProgram.checksum(of: file))
      let opened = (file, ProgramFacts(name: SelfContainedProgram.name, size: size, sha256: checksum))
      copy = opened
      return opened
    }
  }

  private func serve(_ reply: GuestAnswer.Reply, asImage: Bool, _ request: HTTPRequest) throws -> HTTPResponse {
    guard case .file(let path, let name) = reply else { throw GuestRefusal.notFound }
    let type = Self.imageTypes[name.split(separator: ".").last?.lowercased() ?? ""]
    guard type != nil || !asImage else { throw GuestRefusal(415, "That file is not a plain image.") }
    let file = try OpenFile.workingFolder.open(path.fileSystemBytes, O_RDONLY | O_NONBLOCK)
    return try serve(file, named: name, type: asImage ? type : nil, request)
  }

  private func serve(_ file: OpenFile, named name: String, type: String?, _ request: HTTPRequest) throws -> HTTPResponse
  {
    let status = try file.status()
    let (size, tag) = (status.st_size, "\"\(status.st_size)-\(status.st_mtim.tv_sec)-\(status.st_mtim.tv_nsec)\"")
    let start =
      request.header("If-Range") ?? tag == tag
      ? request.header("Range").flatMap { Self.start(ofRange: $0, size: size) } : nil
    var response = HTTPResponse(
      .file(FileBody(file, range: (start ?? 0)..<size)), type: type ?? "application/octet-stream")
    response.headers["Content-Security-Policy"] = "default-src 'none'; sandbox"
    (response.headers["Accept-Ranges"], response.headers["ETag"]) = ("bytes", tag)
    if type == nil { response.headers["Content-Disposition"] = Self.disposition(for: name) }
    if let start { (response.status, response.headers["Content-Range"]) = (206, "bytes \(start)-\(size - 1)/\(size)") }
    return response
  }
}
