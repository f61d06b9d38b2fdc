import EarshotCore
import EarshotLinux
import EarshotSession

extension Session {
  /// Sends the file or folder at `path`, as `send(_:to:context:id:timeout:progress:)` does.
  public func sendResource(
    at path: String, named name: String? = nil, to peer: PeerID,
    progress: @escaping @Sendable (TransferProgress) -> Void = { _ in }
  ) async throws {
    try await send(Resource(path: path, name: name), to: peer, progress: progress)
  }

  /// Offers a resource, sends it once the peer saves it, and returns when it is whole and verified on the peer's disk.
  ///
  /// It carries on across a change of link. After `notConnected`, send it again to resume. Cancel the task to cancel.
  /// - Parameters:
  ///   - resource: What to send. If it has changed since this value was made, the call throws `storage`.
  ///   - peer: Who gets a `resource` event.
  ///   - context: For the peer's app; at most 8 KiB.
  ///   - id: Names the transfer across attempts, in at most 64 bytes. The default is the resource's fingerprint.
  ///   - timeout: How long the peer has to answer; nil is for as long as it stays connected.
  ///   - progress: Called a few times a second, on any thread, from when the peer has accepted.
  /// - Throws: `declined` or `cancelled` with the peer's reason, `timedOut`, `notConnected`, `busy` or `storage`.
  public func send(
    _ resource: Resource, to peer: PeerID, context: [UInt8] = [], id: String? = nil, timeout: Duration? = .seconds(300),
    progress: @escaping @Sendable (TransferProgress) -> Void = { _ in }
  ) async throws {
    let header = ResourceOffer.Header(
      id: id ?? resource.fingerprint, name: resource.name.fileSystemBytes, size: resource.size,
      entryCount: resource.entryCount, isFolder: resource.isFolder, context: context)
    guard header.id.utf8.count <= ResourceOffer.Header.idBytes, context.count <= ResourceOffer.Header.contextBytes
    else {
      throw EarshotError(.invalidArgument, "a transfer's ID may have 64 bytes, and its context 8 KiB")
    }
    let stream = try openStream(StreamLabel(purpose: .resource, name: "", header: header.encoded), to: peer)
    let upload = Upload(resource: resource, stream: stream, progress: progress)
    do {
      try await upload.run(answerWithin: timeout, on: scheduler)
    } catch {
      stream.cancel(reason: Upload.words(forPeer: error))
      throw error
    }
  }
}
