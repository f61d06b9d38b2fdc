import EarshotCore
import EarshotDBus
import EarshotLinux
import EarshotTransport
import Glibc

/// Opens links through BlueZ, which delivers them to the profile without saying who dialled.
///
/// So a dial takes the first link to its device, even an incoming one. BlueZ cannot call off one profile's dial: the
/// link of a cancelled dial, if it opens after all, counts as accepted.
@BusActor
final class Dialler {
  private final class Dial {
    var link: BluetoothLink?
    var reply: BusReply?
  }

  private static let callTimeout: Duration = .seconds(60)
  private static let retryPause: Duration = .milliseconds(250)
  /// Long enough for an earlier dial, or BlueZ's own, to time out.
  private static let busyTimeout: Duration = .seconds(8)
  /// Long enough for a device that has paged us to look our channel up and to pair.
  private static let rightOfWay: Duration = .seconds(6)

  private let radio: Radio
  private let uuid: ServiceUUID
  private var dials: [String: Dial] = [:]

  init(uuid: ServiceUUID, radio: Radio) {
    self.uuid = uuid
    self.radio = radio
  }

  /// Whether a dial took the link.
  func claim(_ link: BluetoothLink) -> Bool {
    guard let dial = dials[link.details.address], dial.link == nil else { return false }
    dial.link = link
    radio.changed.notify()
    return true
  }

  func dial(_ address: BluetoothAddress, from adapter: Adapter) async throws(EarshotError) -> BluetoothLink {
    guard address != adapter.address else { throw DialFailure.ownAddress(address) }
    guard dials[address.description] == nil else {
      throw EarshotError(.unreachable, "\(address) is being dialled already")
    }
    let dial = Dial()
    dials[address.description] = dial
    radio.scanner.pauseForDial()
    defer {
      dials[address.description] = nil
      radio.scanner.resumeAfterDial()
    }
    do {
      return try await connect(dial, to: address, from: adapter)
    } catch {
      if let link = dial.link { return link }
      switch error {
      case let error as BusError: throw DialFailure.error(error, dialling: address)
      case let error as SystemError where error.number != ECANCELED: throw DialFailure.error(error, dialling: address)
      case let error as EarshotError: throw error
      default: throw EarshotError(.unreachable, "the call to \(address) was given up")
      }
    }
  }

  private func connect(_ dial: Dial, to address: BluetoothAddress, from adapter: Adapter) async throws -> BluetoothLink
  {
    try Task.checkCancellation()
    let path = adapter.path(of: address)
    var page: Int32?
    defer { if let page { close(page) } }
    let deadline = BusActor.reactor.now + Self.busyTimeout + Self.rightOfWay
    var hasGivenWay = false
    var wasReset = false
    var hasExpiredServices = false
    while true {
      // BlueZ dials only devices that it has an object for. And where its own page fails, it makes an LE connection
      // instead, on which it may start pairing. So we link the radios first.
      if page == nil {
        page = try await self.page(address, from: adapter, until: deadline)
        _ = try await radio.changed.wait(atMost: Self.busyTimeout, on: BusActor.reactor) {
          radio.blueZ.tree?.device(at: path)
        }
      }
      // Crossed RFCOMM calls hang for half a minute, so whoever linked the radios goes first.
      if !hasGivenWay, Controller.wasPaged(by: address, on: adapter) {
        hasGivenWay = true
        _ = try await radio.changed.wait(atMost: Self.rightOfWay, on: BusActor.reactor) { dial.link }
      }
      if let link = dial.link { return link }
      let reply = try await requestLink(dial, path: path, from: adapter)
      if case .failure(let error) = reply, DialFailure.lacksProfile(error), !hasExpiredServices,
        radio.connections.hasLowEnergyLink(to: address)
      {
        hasExpiredServices = true
        if let page = page.take() { close(page) }
        try await awaitStaleServices(at: path, for: dial)
        continue
      }
      if case .failure(let error) = reply, !Self.isPassing(error) {
        // A call right after a close can meet the other kernel taking its RFCOMM session down.
        guard !wasReset, error.message.hasSuffix("aborted-by-remote") else { throw error }
        wasReset = true
      }
      // Success with no link means that BlueZ still counts an earlier one, perhaps just closed, as open.
      let link = try await radio.changed.wait(atMost: Self.retryPause, on: BusActor.reactor) { dial.link }
      if let link { return link }
      guard BusActor.reactor.now < deadline else {
        throw EarshotError(.unreachable, "Bluetooth is still busy with another link to \(address)")
      }
    }
  }

  /// A page can meet the device's own, or the end of an earlier connection.
  private func page(_ address: BluetoothAddress, from adapter: Adapter, until deadline: Instant) async throws -> Int32 {
    while true {
      do {
        return try await RFCOMMSockets.page(address, from: adapter.address)
      } catch {
        let isPassing = [EALREADY, EBUSY, ECONNRESET, ECONNABORTED].contains(error.number)
        guard isPassing, BusActor.reactor.now < deadline else { throw error }
      }
      try await Task.sleep(for: Self.retryPause)
    }
  }

  /// An LE connection makes BlueZ trust its list of classic services, which may be older than the peer's Earshot.
  /// It doubts the list again when any connection ends, as the classic one does once we let go of it.
  private func awaitStaleServices(at path: String, for dial: Dial) async throws {
    _ = try await radio.changed.wait(atMost: Self.busyTimeout, on: BusActor.reactor) { () -> Bool? in
      let isTrusted = radio.blueZ.tree?.device(at: path)?.hasResolvedServices == true
      return isTrusted && dial.link == nil ? nil : true
    }
  }

  /// Returns early, with success, when a link arrives.
  private func requestLink(_ dial: Dial, path: String, from adapter: Adapter) async throws -> BusReply {
    let request = BusMessage(
      peer: adapter.identity.daemon, path: path, interface: Device.interface, member: "ConnectProfile",
      arguments: [.string(uuid.text)])
    dial.reply = nil
    radio.blueZ.bus.call(request, timeout: Self.callTimeout) { [radio] reply in
      dial.reply = reply
      radio.changed.notify()
    }
    return try await radio.changed.wait { dial.link == nil ? dial.reply : .success([]) }
  }

  /// Something else is under way with the device, such as its own call to us, or BlueZ has just forgotten it.
  private static func isPassing(_ error: BusError) -> Bool {
    [".InProgress", ".AlreadyConnected", ".UnknownObject", ".UnknownMethod"].contains(where: error.name.hasSuffix)
      || ["busy", "already-connected"].contains(where: error.message.hasSuffix)
  }
}
