import ChatCore
import ChatPlatform
import Earshot
import EarshotLinux

/// Moves the bytes of the uploads and downloads that the core starts, and tells it how far they have come.
@MainActor
final class Transfers {
  private let spool: Spool
  private var offers: [Int: ResourceOffer] = [:]
  private var offerCount: Int = 0
  private var tasks: [String: Task<Void, Never>] = [:]

  init(spool: Spool) { self.spool = spool }

  /// Completes the record of each download that got its name just before a crash.
  func recover(reportingTo loop: Loop) throws {
    for transfer in try loop.core.database.transfers.unfinished() where !transfer.isOutgoing {
      guard let path = transfer.path, Self.partial(of: transfer)?.exists == false,
        (try? OpenFile.workingFolder.status(of: path.fileSystemBytes)) != nil
      else { continue }
      loop.post(.transfer(transfer.id, .named))
    }
  }

  func receive(_ resource: ResourceOffer, reportingTo loop: Loop) {
    offerCount += 1
    var offer = Offer(
      number: offerCount, id: resource.id, peer: resource.peer.id, context: resource.context, name: resource.name,
      nameBytes: resource.name.fileSystemBytes.count, size: resource.size)
    offer.entries = resource.entryCount
    offer.canBePutOff = loop.connections.node.capabilities(of: resource.peer.id)?.contains(.offersAgain) == true
    offers[offer.number] = resource
    loop.post(.offer(offer))
    Task { [offer] in
      try await loop.store(.offerEnded(offer, resource.ended()))
      offers[offer.number] = nil
    }
  }

  func answer(_ number: Int, _ answer: OfferAnswer) {
    guard let offer = offers[number] else { return }
    switch answer {
    case .alreadySaved: Task { await offer.confirmSaved() }
    case .declined: offer.decline(reason: "the receiver declined")
    case .failed(let reason): offer.fail(reason: reason)
    }
  }

  func upload(_ transfer: Transfer, reportingTo loop: Loop) {
    run(transfer, loop, endingWith: TransferStep.uploadEnded) { progress in
      let resource = try await Resource(path: transfer.path ?? "", name: transfer.name)
      // The user may have changed a copy that we pass on, and that is nobody else's to see.
      let isUnchanged =
        transfer.anchor == nil
        ? try await resource.contentHash() == transfer.roomFile?.hash : resource.fingerprint == transfer.anchor
      guard isUnchanged else {
        throw EarshotError(.storage, "\(resource.path.printable) has changed since it was queued; send it again")
      }
      loop.post(.transfer(transfer.id, .offered))
      let carries = loop.connections.node.capabilities(of: transfer.peer)?.contains(.carriesRooms) == true
      try await loop.connections.session(reaching: transfer.peer).send(
        resource, to: transfer.peer, context: transfer.context(withRoomFile: carries), id: transfer.id, timeout: nil,
        progress: progress)
    }
  }

  func withdraw(_ transfer: Transfer, with message: [UInt8], reportingTo loop: Loop) {
    run(transfer, loop, endingWith: TransferStep.withdrawalEnded) { _ in
      try await loop.connections.session(reaching: transfer.peer).send(message, to: transfer.peer).delivered()
    }
  }

  func download(_ transfer: Transfer, offer number: Int, into folder: String, reportingTo loop: Loop) {
    run(transfer, loop, endingWith: TransferStep.downloadEnded) { [offer = offers[number]] progress in
      let renamed = Locked<(count: Int, first: String)>((0, ""))
      let original = transfer.roomFile.map { (transfer.peer, $0.hash) }
      try await offer?.save(in: folder, copyOf: original, progress: progress) { step in
        switch step {
        case .naming(let path):
          if case let (count, first) = renamed.withLock({ $0 }), count > 0 {
            let words =
              "that file system refuses a name, so \(first)\(count > 1 ? ", and \(count - 1) more changed" : "")"
            try await loop.ask(.transfer(transfer.id, .renamed(words)))
          }
          try await loop.ask(.transfer(transfer.id, .naming(path: path)))
        case .named: try await loop.ask(.transfer(transfer.id, .named))
        }
      } renamed: { path, name in
        renamed.withLock { $0 = ($0.count + 1, $0.count == 0 ? "\(path) is called \(name)" : $0.first) }
      }
    }
  }

  func cleanUp(_ folders: [HiddenFolder], sourcesInUse: [String], reportingTo loop: Loop) {
    spool.removeAll(except: sourcesInUse)
    let idle = folders.filter { tasks[$0.transfer] == nil }
    guard !idle.isEmpty else { return }
    Task {
      let removed = await withBlockingAllowed {
        idle.filter { PartialResource(id: $0.transfer, from: $0.peer, in: $0.parent).remove() || !$0.mayComeBack }
      }
      loop.post(.hiddenFoldersRemoved(ofTransfers: removed.map(\.transfer)))
    }
  }

  func cancel(_ transfer: Transfer) {
    tasks[transfer.id]?.cancel()
    guard !transfer.isOutgoing else { return }
    Task { [download = tasks[transfer.id]] in
      await download?.value
      await Self.partial(of: transfer)?.discard()
    }
  }

  private func run(
    _ transfer: Transfer, _ loop: Loop, endingWith lastStep: @escaping (EarshotError?) -> TransferStep,
    _ body: @escaping @MainActor (@escaping @Sendable (TransferProgress) -> Void) async throws -> Void
  ) {
    tasks[transfer.id] = Task {
      var failure: EarshotError?
      do {
        try await body { progress in
          Task { await loop.post(.transfer(transfer.id, .progress(bytes: progress.doneBytes))) }
        }
      } catch {
        failure = EarshotError(wrapping: error, as: .cancelled)
      }
      tasks[transfer.id] = nil
      loop.post(.transfer(transfer.id, lastStep(failure)))
    }
  }

  private static func partial(of transfer: Transfer) -> PartialResource? {
    transfer.anchor.map { PartialResource(id: transfer.id, from: transfer.peer, in: $0) }
  }
}
