internal import Earshot
import Foundation

// swift-format-ignore: AlwaysUseLowerCamelCase
/// The domain of every `MCError`.
public let MCErrorDomain: String = "MCErrorDomain"

/// A failure. Its `localizedDescription` names the cause.
public struct MCError: CustomNSError, LocalizedError, Hashable, CustomStringConvertible {
  /// The kinds of failure.
  public enum Code: Int, Sendable {
    /// None of the others, such as a full disk.
    case unknown
    /// The peer is not connected.
    case notConnected
    /// An argument is wrong, or past a limit.
    case invalidParameter
    /// That cannot be done here.
    case unsupported
    /// No answer came in time.
    case timedOut
    /// One of the two sides cancelled.
    case cancelled
    /// No link works, or too much waits to be sent.
    case unavailable

    /// For `catch MCError.notConnected`.
    public static func ~= (code: Code, error: any Error) -> Bool { (error as? MCError)?.code == code }
  }

  /// As `Code.unknown`.
  public static let unknown: Code = .unknown
  /// As `Code.notConnected`.
  public static let notConnected: Code = .notConnected
  /// As `Code.invalidParameter`.
  public static let invalidParameter: Code = .invalidParameter
  /// As `Code.unsupported`.
  public static let unsupported: Code = .unsupported
  /// As `Code.timedOut`.
  public static let timedOut: Code = .timedOut
  /// As `Code.cancelled`.
  public static let cancelled: Code = .cancelled
  /// As `Code.unavailable`.
  public static let unavailable: Code = .unavailable
  /// `MCErrorDomain`.
  public static let errorDomain: String = MCErrorDomain

  /// What kind of failure it is.
  public let code: Code
  private let details: NSError

  /// Creates an error, whose words are those under `NSLocalizedDescriptionKey`.
  public init(_ code: Code, userInfo: [String: Any] = [:]) {
    self.code = code
    details = NSError(domain: MCErrorDomain, code: code.rawValue, userInfo: userInfo)
  }

  /// What it was created with.
  public var userInfo: [String: Any] { details.userInfo }
  /// As `userInfo`.
  public var errorUserInfo: [String: Any] { userInfo }
  /// The number of `code`.
  public var errorCode: Int { code.rawValue }
  /// The cause, in words for people.
  public var description: String { userInfo[NSLocalizedDescriptionKey] as? String ?? "\(code)" }
  /// As `description`.
  public var errorDescription: String? { description }

  /// Errors with one code and the same words are equal.
  public static func == (left: MCError, right: MCError) -> Bool {
    left.code == right.code && left.description == right.description
  }

  /// Hashes the code.
  public func hash(into hasher: inout Hasher) { hasher.combine(code) }
}

extension MCError {
  init(_ code: Code, _ words: String) { self.init(code, userInfo: [NSLocalizedDescriptionKey: words]) }

  init(wrapping error: any Error) {
    let codes: [EarshotError.Code: Code] = [
      .invalidArgument: .invalidParameter, .incompatible: .unsupported, .timedOut: .timedOut,
      .notConnected: .notConnected, .unreachable: .notConnected, .closed: .notConnected,
      .declined: .cancelled, .refused: .cancelled, .withdrawn: .cancelled, .cancelled: .cancelled,
      .busy: .unavailable, .unavailable: .unavailable,
    ]
    switch error {
    case let error as MCError: self = error
    case let error as EarshotError: self.init(codes[error.code] ?? .unknown, error.message)
    default: self.init(.unknown, error.localizedDescription)
    }
  }
}

/// For a failure that Apple's API has no way to report.
func warn(_ words: String) {
  try? FileHandle.standardError.write(contentsOf: Data("MultipeerConnectivity: \(words.printable)\n".utf8))
}
