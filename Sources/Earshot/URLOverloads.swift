import EarshotCore
import EarshotLinux
import EarshotSession
import EarshotTLS
import FoundationEssentials

extension Session {
  /// As `sendResource` with a path. Throws `invalidArgument` unless it is a file URL.
  public func sendResource(
    at url: URL, named name: String? = nil, to peer: PeerID,
    progress: @escaping @Sendable (TransferProgress) -> Void = { _ in }
  ) async throws {
    try await sendResource(at: url.localPath(), named: name, to: peer, progress: progress)
  }
}

extension Resource {
  /// As `init(path:name:)`. Throws `invalidArgument` unless it is a file URL.
  public init(url: URL, name: String? = nil) async throws { try await self.init(path: url.localPath(), name: name) }
}

extension ResourceOffer {
  /// As `save(in:progress:record:)` with a path. Throws `invalidArgument` unless it is a file URL.
  /// A byte of the name that is not UTF-8 becomes an underscore, since no URL would lead to it.
  @discardableResult
  public func save(in folder: URL, progress: @escaping @Sendable (TransferProgress) -> Void = { _ in }) async throws
    -> URL
  {
    var offer = self
    offer.header.name = name.unicodeScalars.flatMap {
      String($0).fileSystemBytes == Array($0.utf8) ? Array($0.utf8) : [UInt8(ascii: "_")]
    }
    return URL(fileURLWithPath: try await offer.save(in: folder.localPath(), progress: progress))
  }
}

extension Identity {
  /// As `stored(at:)` with a path. Throws `invalidArgument` unless it is a file URL.
  public static func stored(at url: URL) throws(EarshotError) -> Identity { try stored(at: url.localPath()) }
}

extension URL {
  fileprivate func localPath() throws(EarshotError) -> String {
    guard isFileURL else {
      throw EarshotError(.invalidArgument, "\(absoluteString.printable) is no file URL; save it as a file first")
    }
    return path
  }
}
