/// Every failure that the library reports. Compare `code`; the wording of `message` may change.
public struct EarshotError: Error, Hashable, Sendable, CustomStringConvertible {
  /// An open-ended set, so that a new code breaks no caller.
  public struct Code: Hashable, Sendable {
    /// A stable name, fit for logs.
    public let name: String

    /// An app's own transport may define further codes.
    public init(_ name: String) { self.name = name }

    /// A name, address, service type or payload breaks a stated rule.
    public static let invalidArgument = Code("invalidArgument")
    /// The peer's user said no.
    public static let declined = Code("declined")
    /// The peer's program or system will not talk to us.
    public static let refused = Code("refused")
    /// No answer came in time.
    public static let timedOut = Code("timedOut")
    /// The inviter took the invitation back.
    public static let withdrawn = Code("withdrawn")
    /// One side called a stream or transfer off.
    public static let cancelled = Code("cancelled")
    /// The same thing is already under way, or a limit is reached for now.
    public static let busy = Code("busy")
    /// The peer is not in the session, or dropped out of it.
    public static let notConnected = Code("notConnected")
    /// An address does not answer.
    public static let unreachable = Code("unreachable")
    /// A link, session or node has ended.
    public static let closed = Code("closed")
    /// The peer sent something that the protocol does not allow.
    public static let protocolViolation = Code("protocolViolation")
    /// The peer, or a stored file, has a version that this release cannot read.
    public static let incompatible = Code("incompatible")
    /// Hardware or a system service is missing.
    public static let unavailable = Code("unavailable")
    /// A file could not be read or written.
    public static let storage = Code("storage")
  }

  /// What kind of failure this is.
  public let code: Code
  /// What failed and why, in words for a person.
  public let message: String

  /// Creates an error; `message` is one line.
  public init(_ code: Code, _ message: String) {
    self.code = code
    self.message = message
  }

  /// Passes an `EarshotError` through, and files any other under `code`.
  public init(wrapping error: any Error, as code: Code) {
    self = error as? EarshotError ?? EarshotError(code, "\(error)")
  }

  /// The message.
  public var description: String { message }
}
