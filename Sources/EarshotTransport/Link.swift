import EarshotCore

/// A reliable, ordered stream of bytes to somebody unknown. No call may block.
///
/// The driver never reads, or writes, from two threads at once. `close` may come from any thread at any time.
public protocol Link: AnyObject, Sendable {
  /// Where the link leads.
  var details: LinkDetails { get }

  /// Called once. From then on the link calls `onReady`, on any thread and holding none of its own locks, whenever
  /// a `read` or `write` that found it unready may succeed or throw. Needless calls are harmless.
  /// It is never called from inside this link's own `read` or `write`.
  func start(onReady: @escaping @Sendable () -> Void)

  /// Returns the count read, or 0 if nothing is waiting. Throws once the link has ended, orderly or not.
  /// The buffer holds at least 64 KiB.
  func read(into buffer: UnsafeMutableRawBufferPointer) throws(EarshotError) -> Int

  /// Returns the count taken, which may be short, or 0 if the link is full. Throws once the link has ended.
  func write(_ bytes: UnsafeRawBufferPointer) throws(EarshotError) -> Int

  /// Ends the link for both sides, after what was written if the medium allows. Calling it twice is harmless.
  func close()

  /// As `close`, but what has yet to leave is discarded if the medium allows.
  func abort()

  /// The signal strength in the radio's own unit; nil where there is none. It may take some milliseconds.
  func signalStrength() async -> Int?
}

extension Link {
  /// The same as `close`.
  public func abort() { close() }
  /// No signal strength.
  public func signalStrength() async -> Int? { nil }
}

/// What a link can say about itself.
public struct LinkDetails: Hashable, Sendable {
  /// The far end, in the notation of `Transport.dial`.
  public var address: String
  /// The local interface or adapter, such as `wlan0` or `hci0`.
  public var interface: String?
  /// Set where the two ends cannot be sure to agree on who dialled. They then draw lots for the TLS roles.
  public var drawsRoles: Bool
  /// In Mbit/s. With it, links of one kind on different interfaces are kept side by side, and the fastest is used.
  package var nominalSpeed: Int?

  /// Describes a link.
  public init(address: String, interface: String? = nil, drawsRoles: Bool = false) {
    self.address = address
    self.interface = interface
    self.drawsRoles = drawsRoles
  }
}
