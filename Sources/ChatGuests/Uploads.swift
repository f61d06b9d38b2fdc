import ChatModel
import Earshot
import EarshotLinux
import Glibc

/// Receives guests' files in pieces. A piece that was cut short counts as far as it got, and the page carries on from there.
final class Uploads: Sendable {
  static let pieceBytes: Int = 32 << 20

  private struct Progress: Encodable {
    /// Where the next piece starts.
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
    func whileNewest(_ body: () throws -> Void) throws {
      try writers.withLock { writers in
        guard writers[token] == ObjectIdentifier(file) else { throw GuestRefusal(503, "Another upload has begun.") }
        do { try body() } catch let error as SystemError where [ENOSPC, EDQUOT, EFBIG].contains(error.number) {
          throw GuestRefusal(507, "The host's disk has no room for this file.")
        }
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
