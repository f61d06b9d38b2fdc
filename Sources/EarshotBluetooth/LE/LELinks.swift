import EarshotCore
import EarshotDBus
import EarshotLinux
import EarshotTransport

/// Follows LE links from their opening to their end, and keeps the dial policies informed of how they fare.
@BusActor
final class LELinks {
  /// Called when an objection may have changed.
  var onChange: () -> Void = {}
  var onNotice: (String) -> Void = { _ in }
  /// The engine asks it from its own threads.
  nonisolated let policy: Locked<LEPolicy> = Locked(LEPolicy())

  private let radio: Radio
  private var servers: [BluetoothAddress: EmptyGATTServer] = [:]
  private var reviews: [ScheduledAction] = []

  nonisolated init(radio: Radio) { self.radio = radio }

  /// `server` is kept until the last LE link to the device has closed.
  func adopt(
    _ descriptor: Int32, to device: BluetoothAddress, details: LinkDetails, server: EmptyGATTServer?,
    on adapter: Adapter
  ) -> BluetoothLink {
    radio.noteOpened(.le, to: device)
    if let server { servers[device] = server }
    let openedAt = Reactor.shared.now
    let proof = BusActor.schedule(after: LEPolicy.soundAfter) { self.noteSoundConnection(to: device) }
    return BluetoothLink(
      owning: descriptor, details: details, largestWrite: LESockets.largestWrite(on: descriptor), adapter: adapter,
      handle: LESockets.handle(of: descriptor)
    ) { hasTimedOut in
      proof.cancel()
      // Silence is a weak signal or a peer that has left, and no fault of LE.
      let isSuspect = !hasTimedOut && Reactor.shared.now - openedAt < LEPolicy.soundAfter
      BusActor.enqueue { self.noteClosed(to: device, isSuspect: isSuspect, on: adapter) }
    }
  }

  func noteAdvert(from device: BluetoothAddress) {
    radio.autoConnect.notePeer(device)
    policy.withLock { $0.noteSign(of: device, isAdvert: true, now: Reactor.shared.now) }
  }

  /// Whether RFCOMM stands in for a failing LE link. That peer's bluetoothd would answer our adverts with ever more
  /// connections, and perhaps a prompt for each.
  var isReplacedByRFCOMM: Bool {
    radio.policy.failingLowEnergy.contains {
      radio.connections.hasLink(to: $0) && !radio.connections.hasLowEnergyLink(to: $0)
    }
  }

  func noteEarlyDeath(of device: BluetoothAddress) {
    policy.withLock { $0.noteEarlyDeath(of: device, now: Reactor.shared.now) }
    let wasFailing = radio.policy.failingLowEnergy.contains(device)
    review()
    guard radio.policy.failingLowEnergy.contains(device) else { return }
    if !wasFailing { onNotice("\(LEPolicy.fallbackReason(for: device)).") }
    for pending in reviews { pending.cancel() }
    reviews = [LEPolicy.fallbackPause, LEPolicy.fallbackSpan].map { BusActor.schedule(after: $0) { self.review() } }
  }

  func stop() {
    (onChange, onNotice, servers) = ({}, { _ in }, [:])
    forgetDeaths()
  }

  /// For when our own adapter has gone, which ends connections through no fault of theirs.
  func forgetDeaths() {
    for pending in reviews { pending.cancel() }
    policy.withLock { $0.forgetDeaths() }
    radio.revisePolicy { $0.failingLowEnergy = [] }
  }

  private func noteClosed(to device: BluetoothAddress, isSuspect: Bool, on adapter: Adapter) {
    // A connection outlives a channel that either side closes on purpose.
    let hasDied = !Controller.hasLowEnergyConnection(to: device, on: adapter)
    radio.noteClosed(.le, to: device)
    policy.withLock { $0.noteSign(of: device, isAdvert: false, now: Reactor.shared.now) }
    if !radio.connections.hasLowEnergyLink(to: device) {
      if isSuspect, hasDied { noteEarlyDeath(of: device) }
      if !hasDied { noteSoundConnection(to: device) }
      servers[device] = nil
    }
    // The engine heard of the end first, and must ask for objections again.
    onChange()
  }

  private func noteSoundConnection(to device: BluetoothAddress) {
    policy.withLock { $0.noteSoundConnection(to: device) }
    review()
  }

  private func review() {
    let failing = policy.withLock { $0.failing(at: Reactor.shared.now) }
    radio.revisePolicy { $0.failingLowEnergy = failing }
    onChange()
  }
}
