import EarshotCore
import EarshotLinux
import EarshotSession
import EarshotTransport

/// The sending end of one attempt at a transfer.
struct Upload: Sendable {
  let resource: Resource
  let stream: ByteStream
  let progress: @Sendable (TransferProgress) -> Void

  /// The peer learns no path of ours.
  static func words(forPeer error: any Error) -> String {
    switch (error as? EarshotError)?.code {
    case .storage?, .invalidArgument?: "it changed on the sender's disk, or can no longer be read there"
    case .timedOut?: "the offer has expired"
    default: "the sender cancelled"
    }
  }

  func run(answerWithin timeout: Duration?, on scheduler: any Scheduler) async throws {
    switch try await answer(within: timeout, on: scheduler) {
    case .saved: break
    case .resume(let count, let key, let digest, let takesCompressed):
      try await withThrowingTaskGroup(of: Void.self) { group in
        group.addTask {
          try await withBlockingAllowed {
            try await send(skipping: count, digest, key: key, mayCompress: takesCompressed)
          }
        }
        group.addTask { try await followProgress() }
        for try await _ in group {}
      }
    default: throw EarshotError.violation("it answered an offer out of turn")
    }
    progress(TransferProgress(doneBytes: resource.size, totalBytes: resource.size))
    Task { try await stream.finish() }
  }

  private func answer(within timeout: Duration?, on scheduler: any Scheduler) async throws -> TransferMessage {
    let expiry = Promise<EarshotError>()
    let timer = timeout.map { timeout in
      scheduler.schedule(after: timeout) {
        let error = EarshotError(.timedOut, "the offer was not answered within \(timeout.wholeSeconds) s")
        expiry.fulfil(error)
        stream.cancel(reason: Self.words(forPeer: error))
      }
    }
    defer { timer?.cancel() }
    do {
      return try await TransferMessage.read(from: stream)
    } catch {
      throw expiry.current ?? error
    }
  }

  private func followProgress() async throws {
    while true {
      switch try await TransferMessage.read(from: stream) {
      case .progress(let bytes):
        progress(TransferProgress(doneBytes: min(bytes, resource.size), totalBytes: resource.size))
      case .saved: return
      default: throw EarshotError.violation("it answered a transfer out of turn")
      }
    }
  }

  private func send(skipping count: Int, _ theirs: [UInt8], key: [UInt8], mayCompress: Bool) async throws {
    try checkUnchanged()
    var (reader, digest) = (TreeReader(TreeWalker(path: resource.path)), TreeDigest(key: key))
    var skippedBytes = 0
    while digest.count < count, let record = try reader.next() {
      try Task.checkCancellation()
      digest.add(record)
      if case .block(_, let data) = record { skippedBytes += data.count }
    }
    if digest.count != count || digest.value != theirs {
      (reader, digest, skippedBytes) = (TreeReader(TreeWalker(path: resource.path)), TreeDigest(key: key), 0)
    }
    stream.expect(bytes: resource.size - skippedBytes)
    try await TransferMessage.start(count: digest.count).write(to: stream)
    var packer = RecordPacker(writingTo: stream, mayCompress: mayCompress)
    while let record = try reader.next() {
      try Task.checkCancellation()
      digest.add(record)
      try await packer.add(record)
    }
    try checkUnchanged()
    try await packer.flush()
    try await TransferMessage.end(digest: digest.value).write(to: stream)
  }

  private func checkUnchanged() throws {
    guard try Resource(surveying: resource.path, name: resource.name).fingerprint == resource.fingerprint else {
      throw EarshotError.sourceChanged(resource.path)
    }
  }
}
