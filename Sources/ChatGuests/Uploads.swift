import ChatModel
import Earshot
import EarshotLinux
import Glibc

/// Receives guests' files. A request that was cut short counts as far as it got, and the page carries on from there.
final class Uploads: Sendable {
  private struct Progress: Encodable {
    /// Where the next request starts.
    let offset: Int
    let isStored: Bool
  }

  private let service: ServiceLine
  /// The newest request of each guest. An older one may linger on a dead connection, and must write no more.
  private let writers: Locked<[String: ObjectIdentifier]> = Locked([:])

  init(service: ServiceLine) { self.service = service }

  /// A request with no body asks how far the file has come.
  func receive(_ id: String, _ request: HTTPRequest, for token: String) throws -> HTTPHandler {
    guard let size = request.parameter("size").flatMap({ Int($0) }), let name = request.parameter("name"),
      name.utf8.count <= 1024, let length = Int(request.header("Content-Length") ?? "0")
    else { throw GuestRefusal(400, "A file needs a size, and a name of at most 1,024 bytes.") }
    guard case .path(let path) = try service.ask(.beginUpload(id: id, size: size), for: token) else {
      return HTTPHandler { try HTTPResponse(json: Progress(offset: size, isStored: true)) }
    }
    let file = try OpenFile.workingFolder.open(path.fileSystemBytes, O_WRONLY | O_NOFOLLOW)
    var offset = try writers.withLock { writers in
      writers[token] = ObjectIdentifier(file)
      return try file.status().st_size
    }
    guard offset + length <= size, length == 0 || request.parameter("offset") == String(offset) else {
      throw GuestRefusal(offset > size ? 409 : 503, "That piece does not fit what has come of the file.")
    }
    var space = DiskSpace()
    // A request that fails on the way is cut off, so the page learns the reason from its next one.
    guard (try? space.claim(1 << 20, on: file)) != nil else {
      throw GuestRefusal(507, "The host's disk has no room for this file.")
    }
    func whileNewest(_ body: () throws -> Void) throws {
      try writers.withLock { writers in
        // The part is removed when its guest is.
        guard writers[token] == ObjectIdentifier(file), try file.status().st_nlink > 0 else {
          throw GuestRefusal(503, "Another upload has begun.")
        }
        try body()
      }
    }
    return HTTPHandler(take: { bytes in
      try whileNewest {
        try space.claim(bytes.count, on: file)
        try file.write(Array(bytes)[...], at: offset)
      }
      offset += bytes.count
    }) { [service] in
      try whileNewest {}
      if offset == size {
        try systemCall("fsync") { fdatasync(file.descriptor) }
        try service.ask(.finishUpload(id: id, name: name), for: token)
      }
      return try HTTPResponse(json: Progress(offset: offset, isStored: offset == size))
    }
  }
}
