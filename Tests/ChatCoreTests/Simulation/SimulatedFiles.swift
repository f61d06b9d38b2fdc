@testable import ChatCore

/// Moves files over the engine's streams. A file is so many zeros, and its receiver ends the stream once it is saved.
final class SimulatedFiles {
  /// One step of a task. It returns whether the task has finished.
  private typealias Task = () throws(EarshotError) -> Bool

  private unowned let service: SimulatedService
  private let disk: SimulatedDisk
  private var offers: [StreamChannel] = []
  private var streams: [String: StreamChannel] = [:]
  private var waiting: [(stream: StreamChannel, resume: () -> Void)] = []

  init(of service: SimulatedService, on disk: SimulatedDisk) { (self.service, self.disk) = (service, disk) }

  private var engine: Engine { service.engine }

  func recover() {
    for transfer in service.unfinishedTransfers where !transfer.isOutgoing && disk.files[transfer.id] != nil {
      if transfer.path != nil { service.post(.transfer(transfer.id, .named)) }
    }
  }

  func note(_ event: EngineEvent) {
    if case .streamChanged(let stream) = event {
      for entry in waiting where entry.stream === stream { service.later(nil, entry.resume) }
      waiting.removeAll { $0.stream === stream }
    }
    guard case .stream(let stream, let label, let peer) = event else { return }
    var offer = Offer(
      number: offers.count, id: label.name, peer: peer.id, context: Array(label.header.dropFirst()), name: "file",
      nameBytes: 4, size: Int(label.header[0]) << 8)
    offer.canBePutOff = true
    offers.append(stream)
    service.later { [self, offer] in
      service.post(.offer(offer))
      run(on: stream, { !stream.isOpen }, then: { _ in .offerEnded(offer, stream.failure) })
    }
  }

  func perform(_ effect: Effect) {
    switch effect {
    case .upload(let transfer): service.later { self.upload(transfer) }
    case .withdraw(let transfer, let message):
      let pipe = service.pipe(to: transfer.peer)
      let end = pipe.flatMap { try? engine.send(message, on: $0) }
      service.later(.seconds(1)) { [self] in
        let hasArrived = end.map { pipe?.acknowledged ?? 0 >= $0 } ?? false
        service.post(.transfer(transfer.id, .withdrawalEnded(hasArrived ? nil : EarshotError(.notConnected, "gone"))))
      }
    case .download(let transfer, let offer, _): download(transfer, from: offers[offer])
    case .cancel(let transfer):
      if let stream = streams[transfer.id] { engine.reset(stream, isRefusal: false, reason: "cancelled") }
    case .answerOffer(let offer, .alreadySaved): download(nil, from: offers[offer])
    case .answerOffer(let offer, .declined): engine.reset(offers[offer], isRefusal: true, reason: "declined")
    case .answerOffer(let offer, .failed(let reason)): engine.reset(offers[offer], isRefusal: false, reason: reason)
    default: break
    }
  }

  private func upload(_ transfer: Transfer) {
    let label = StreamLabel(
      purpose: .resource, name: transfer.id, header: [UInt8(transfer.size >> 8)] + transfer.context(withRoomFile: true))
    guard let session = service.pipe(to: transfer.peer)?.session,
      transfer.anchor == nil || service.unfinishedTransfers.contains(where: { $0.id == transfer.id }),
      let stream = try? engine.openStream(label, to: transfer.peer, in: session)
    else {
      service.post(.transfer(transfer.id, .uploadEnded(EarshotError(.notConnected, "gone"))))
      return
    }
    streams[transfer.id] = stream
    service.post(.transfer(transfer.id, .offered))
    var rest = [UInt8](repeating: 0, count: transfer.size)[...]
    let step: Task = { [self] () throws(EarshotError) in
      if !rest.isEmpty {
        rest = rest.dropFirst(try engine.write(rest, to: stream))
        if rest.isEmpty { engine.finish(stream) }
      }
      return try engine.read(atMost: 1, from: stream) != nil
    }
    run(on: stream, step) { .transfer(transfer.id, .uploadEnded($0)) }
  }

  /// With no transfer, it only says that the file is saved.
  private func download(_ transfer: Transfer?, from stream: StreamChannel) {
    if let transfer { streams[transfer.id] = stream }
    var count = 0
    let step: Task = { [self] () throws(EarshotError) in
      while let bytes = try engine.read(atMost: 1 << 20, from: stream) {
        count += bytes.count
        if let transfer { try bytes.isEmpty ? save(transfer) : tell(.progress(bytes: count), of: transfer) }
        guard bytes.isEmpty else { continue }
        engine.finish(stream)
        return true
      }
      return false
    }
    run(on: stream, step) { error in transfer.map { .transfer($0.id, .downloadEnded(error)) } }
  }

  private func save(_ transfer: Transfer) throws(EarshotError) {
    try tell(.naming(path: "/\(transfer.id)"), of: transfer)
    disk.files[transfer.id, default: 0] += 1
    try tell(.named, of: transfer)
  }

  private func tell(_ step: TransferStep, of transfer: Transfer) throws(EarshotError) {
    let reply = service.post(.transfer(transfer.id, step))
    if case .failure(let failure)? = reply { throw EarshotError(.storage, failure.message) }
    if service.effectsUntilCrash < 0 { throw EarshotError(.closed, "it crashed") }
  }

  private func run(on stream: StreamChannel, _ step: @escaping Task, then end: @escaping (EarshotError?) -> Input?) {
    func resume() {
      do {
        guard try step() else { return waiting.append((stream, resume)) }
        if let input = end(nil) { service.post(input) }
      } catch {
        if service.effectsUntilCrash >= 0 { engine.reset(stream, isRefusal: false, reason: error.message) }
        if let input = end(error) { service.post(input) }
      }
    }
    service.later(nil, resume)
  }
}
