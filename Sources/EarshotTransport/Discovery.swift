import EarshotCore

/// Announces the local peer and reports others of the same service type. Started once, stopped once; nothing blocks.
public protocol Discovery: AnyObject, Sendable {
  /// Begins hidden and not searching. `report` is called from any thread, one call at a time.
  func start(as beacon: Beacon, report: @escaping @Sendable (DiscoveryEvent) -> Void)

  /// Follows the new wish, now or when the system allows. It may be called with an unchanged value.
  func update(_ presence: Presence)

  /// Withdraws the advert and stops searching.
  func stop() async
}

/// What the local peer wants of a discovery.
public struct Presence: Hashable, Sendable {
  /// How hard to look for others.
  public enum Search: Hashable, Comparable, Sendable {
    /// Not at all.
    case off
    /// Nobody is waiting: spare the radio and the battery.
    case background
    /// Somebody is waiting: ask again now, and keep looking.
    case eager
  }

  /// The name to advertise under; nil when hidden. An advert carries at most `Sighting.hash(of:)` of it.
  public var advertisedName: DisplayName?
  /// How hard to look.
  public var search: Search
  /// As `Browser.savesPower`: a search in the background may rest for a minute or more.
  public var savesPower: Bool = false

  /// Creates a wish; the default is hidden and not searching.
  public init(advertisedName: DisplayName? = nil, search: Search = .off) {
    self.advertisedName = advertisedName
    self.search = search
  }
}

/// What a discovery tells the driver.
public enum DiscoveryEvent: Hashable, Sendable {
  /// Fresh evidence of a peer. Report it again for an address that is already known whenever there is new evidence,
  /// as that cuts short the pause after a failed dial. Never the local peer's own advert, though another may claim its ID.
  case sighted(Sighting)
  /// The address is no longer advertised, or has not been heard for too long.
  case lost(address: String)
  /// Why discovery is impaired and what to do about it; nil once it is whole again.
  case impaired(String?)
}
