import EarshotCore
import EarshotLinux
import EarshotSession

extension ResourceOffer {
  /// The last steps of saving, for an app that keeps its own record across crashes.
  public enum Step: Hashable, Sendable {
    /// It is whole and verified, and is about to get this path. If `PartialResource.exists` is false later, it did.
    case naming(path: String)
    /// It is on disk under this path, and the sender is about to be told.
    case named(path: String)
  }

  /// The sender's name for it. It is a peer's text: never use it as a path.
  public var name: String { String(fileSystemBytes: header.name) }

  /// Accepts the offer, and returns the path once the resource is whole, verified and on disk.
  ///
  /// It is saved inside `folder`, under the sender's name or a numbered one, and replaces nothing. Cancel the task to
  /// cancel. Only after `notConnected` is anything left behind, which the next offer with the same ID resumes from.
  /// - Parameters:
  ///   - folder: Created if it is missing.
  ///   - progress: Called a few times a second, on any thread.
  ///   - record: Awaited at each step. An error from it fails the transfer.
  /// - Throws: `cancelled` with the sender's reason, `notConnected`, `protocolViolation`, or `storage`, of which the
  ///   sender is told too.
  @discardableResult
  public func save(
    in folder: String, progress: @escaping @Sendable (TransferProgress) -> Void = { _ in },
    record: @escaping @Sendable (Step) async throws -> Void = { _ in }
  ) async throws -> String {
    try await save(in: folder, progress: progress, record: record) { _, _ in }
  }

  /// As `save(in:progress:record:)`. Where the file system refuses the name of something in a folder, that gets a
  /// similar one, and `renamed` is called on any thread with its path inside the folder and its new name.
  @discardableResult
  public func save(
    in folder: String, progress: @escaping @Sendable (TransferProgress) -> Void,
    record: @escaping @Sendable (Step) async throws -> Void, renamed: @escaping @Sendable (String, String) -> Void
  ) async throws -> String {
    try await save(in: folder, copyOf: nil, progress: progress, record: record, renamed: renamed)
  }

  /// As `save(in:progress:record:renamed:)`, for a peer that passes on another's resource. It throws `protocolViolation`
  /// unless that has the `Resource.contentHash`, and it resumes from what the author or any such peer has left.
  @discardableResult
  public func save(
    in folder: String, copyOf original: (author: PeerID, contentHash: [UInt8])?,
    progress: @escaping @Sendable (TransferProgress) -> Void, record: @escaping @Sendable (Step) async throws -> Void,
    renamed: @escaping @Sendable (String, String) -> Void
  ) async throws -> String {
    let partial = PartialResource(id: id, from: original?.author ?? peer.id, in: folder)
    let path = try await withBlockingAllowed {
      try await Download(
        offer: self, partial: partial, contentHash: original?.contentHash, progress: progress, record: record,
        renamed: renamed
      ).run()
    }
    await confirmSaved()
    return path
  }

  /// Tells the sender that the resource is here already, for an offer that comes again after it was saved.
  public func confirmSaved() async {
    try? await TransferMessage.saved.write(to: stream)
    try? await stream.finish()
  }
}
