internal import Earshot
import Foundation

/// The resources that move to and from one peer.
final class Transfers: @unchecked Sendable {
  private typealias Job = @Sendable () async -> Void

  /// The others wait their turn, which leaves half of what the library allows to streams.
  private static let sentAtOnce: Int = Limits.streamsPerPeer / 2
  /// Starts the ID of our offers, whose context is the resource's name. Those of the native API may have any context.
  private static let idPrefix: String = "multipeer-"

  private let peer: MCPeerID
  private let session: Session
  private let outbox: Outbox
  private let reporter: SessionReporter
  private let jobs: AsyncStream<Job>.Continuation
  private var tasks: [ObjectIdentifier: Task<Void, Never>] = [:]

  init(peer: MCPeerID, session: Session, outbox: Outbox, reporter: SessionReporter) {
    let (queue, jobs) = AsyncStream<Job>.makeStream()
    (self.peer, self.session, self.outbox, self.reporter, self.jobs) = (peer, session, outbox, reporter, jobs)
    Task {
      await withTaskGroup(of: Void.self) { group in
        var places = Self.sentAtOnce
        for await job in queue {
          if places > 0 { places -= 1 } else { await group.next() }
          group.addTask { await job() }
        }
      }
    }
  }

  func send(_ url: URL, named name: String, complete: @escaping @Sendable (MCError?) -> Void) -> Progress {
    let size = try? FileManager.default.attributesOfItem(atPath: url.path)[.size] as? Int
    let (progress, barrier, turn) = (TransferMeter(bytes: size ?? 0), outbox.barrier(), Gate())
    let task = run(progress) { [session, peer] in
      await barrier.wait()
      await turn.wait()
      try Task.checkCancellation()
      // Without an ID of its own, a file that is sent twice at once would be taken for one transfer.
      try await session.send(
        Resource(url: url), to: peer.id, context: Array(name.utf8), id: "\(Self.idPrefix)\(UUID())",
        progress: progress.update)
    } complete: { result in
      if case .failure(let error) = result { complete(error) } else { complete(nil) }
    }
    jobs.yield {
      turn.open()
      await task.value
    }
    return progress
  }

  func receive(_ offer: ResourceOffer) {
    guard reporter.delegate.value != nil else {
      return offer.decline(reason: "the other side's session has no delegate")
    }
    let name = offer.id.hasPrefix(Self.idPrefix) ? String(decoding: offer.context, as: UTF8.self) : offer.name
    let progress = TransferMeter(bytes: offer.size)
    let folder = ReceivingFolder()
    reporter.tell { [peer] in $0.session($1, didStartReceivingResourceWithName: name, fromPeer: peer, with: progress) }
    run(progress) {
      try await offer.save(in: folder.create(), progress: progress.update)
    } complete: { [peer, reporter] result in
      let (url, error): (URL?, MCError?) =
        switch result {
        case .success(let url): (url, nil)
        case .failure(let error): (nil, error)
        }
      if url == nil { folder.remove() }
      reporter.tell {
        $0.session($1, didFinishReceivingResourceWithName: name, fromPeer: peer, at: url, withError: error)
      }
      if url != nil { reporter.callbacks.post(folder.removeSoon) }
    }
  }

  func close() {
    jobs.finish()
    for task in synchronized({ Array(tasks.values) }) { task.cancel() }
  }

  @discardableResult
  private func run<Value>(
    _ progress: TransferMeter, work: @escaping @Sendable () async throws -> Value,
    complete: @escaping @Sendable (Result<Value, MCError>) -> Void
  ) -> Task<Void, Never> {
    synchronized {
      let key = ObjectIdentifier(progress)
      let task = Task {
        do {
          let value = try await work()
          progress.finish()
          complete(.success(value))
        } catch {
          let stop =
            progress.isCancelled
            ? MCError(.cancelled, "the transfer was cancelled") : MCError(.notConnected, "the connection ended")
          complete(.failure(Task.isCancelled ? stop : MCError(wrapping: error)))
        }
        synchronized { tasks[key] = nil }
      }
      tasks[key] = task
      progress.onCancel { [weak self] in synchronized { self?.tasks[key] }?.cancel() }
      return task
    }
  }
}
