import EarshotCore

/// Opens and accepts links of one kind. It knows nothing of peers, keys or messages.
///
/// A transport is started once and stopped once. Only `dial`, `resolve` and `expectCall` may wait; nothing may block.
/// Missing hardware or daemons are a status, never an error: the transport comes up by itself when they appear.
public protocol Transport: AnyObject, Sendable {
  /// What its links are like.
  var kind: LinkKind { get }

  /// How peers are found on it; nil if they are reached by address alone. Started after the transport.
  var discovery: (any Discovery)? { get }

  /// Starts listening. `report` is called from any thread, one call at a time, with no lock held that `objection`
  /// takes. A status comes first, and again whenever it or the answer of `objection` may have changed.
  func start(as beacon: Beacon, report: @escaping @Sendable (TransportEvent) -> Void)

  /// Opens a link. The address may come from a peer, so it is checked. Cancellation ends the attempt promptly.
  /// Throws `invalidArgument` for an address that can never work, `refused` if trying again would not help,
  /// and otherwise `unreachable` or `unavailable`. The message is shown to people, and names the address.
  func dial(_ address: String) async throws(EarshotError) -> any Link

  /// Turns what a person typed into addresses for `dial`; none if it is not this transport's notation.
  func resolve(_ typed: String) async throws(EarshotError) -> [String]

  /// Why the address should not be dialled for now, in words for people; nil to go ahead.
  /// Called often and under the engine's lock: answer from memory, and call nothing back.
  func objection(toDialling address: String, _ demand: DialDemand) -> String?

  /// An accepted peer is about to dial, see `LinkKind.announcesCalls`. Returns once the call can be taken.
  func expectCall() async

  /// Stops listening and undoes what it changed on the machine. The driver closes the links.
  func stop() async
}

extension Transport {
  /// No discovery.
  public var discovery: (any Discovery)? { nil }
  /// No typed addresses.
  public func resolve(_ typed: String) async throws(EarshotError) -> [String] { [] }
  /// No objection.
  public func objection(toDialling address: String, _ demand: DialDemand) -> String? { nil }
  /// Always ready.
  public func expectCall() async {}
}

/// The local peer, as transports and discoveries may know it.
public struct Beacon: Hashable, Sendable {
  /// Only peers of the same type may be found.
  public let serviceType: ServiceType
  /// The local peer's ID.
  public let id: PeerID

  /// Creates a beacon.
  public init(serviceType: ServiceType, id: PeerID) {
    self.serviceType = serviceType
    self.id = id
  }
}

/// What a transport tells the driver.
public enum TransportEvent: Sendable {
  /// Replaces the last status.
  case status(TransportStatus)
  /// Somebody dialled us. The receiver owns the link.
  case accepted(any Link)
  /// A sentence for the user, such as a warning that the system may ask them something.
  case notice(String)
}

/// Whether a transport can work, and where it listens.
public struct TransportStatus: Hashable, Sendable {
  /// The three things that a person can be told.
  public enum State: String, Hashable, Sendable {
    /// It can dial and be dialled.
    case up
    /// Somebody switched it off.
    case off
    /// Something that it needs is missing.
    case unavailable
  }

  /// Whether it works. Nothing is dialled unless it is `up`.
  public var state: State
  /// What is missing or limited, and what to do about it.
  public var reason: String?
  /// The main interface or adapter.
  public var interface: String?
  /// Where it listens, for people: `198.51.100.1:47474`.
  public var detail: String?
  /// Where accepted peers are told that they can dial us, best first.
  public var addresses: [String]
  /// It is unavailable only because it has not finished starting, which is no fault to report.
  public private(set) var isStarting: Bool = false
  package var hasSeveralNetworks: Bool = false

  /// Creates a status.
  public init(
    _ state: State, reason: String? = nil, interface: String? = nil, detail: String? = nil, addresses: [String] = []
  ) {
    self.state = state
    self.reason = reason
    self.interface = interface
    self.detail = detail
    self.addresses = addresses
  }

  package static func starting(_ reason: String) -> TransportStatus {
    var status = TransportStatus(.unavailable, reason: reason)
    status.isStarting = true
    return status
  }
}
