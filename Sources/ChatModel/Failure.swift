/// Why a command did not succeed: one line that says what failed, why, and what to do next.
package struct Failure: Error, Codable, Hashable, CustomStringConvertible {
  /// The command's exit code.
  package enum Kind: Int32, Codable, Sendable {
    case failed = 1
    case usage = 2
    case refused = 3
    case timedOut = 4
  }

  package let kind: Kind
  package let message: String

  package init(_ kind: Kind, _ message: String) { (self.kind, self.message) = (kind, message) }

  package init(_ error: any Error) {
    let kinds: [EarshotError.Code: Kind] = [
      .invalidArgument: .usage, .declined: .refused, .refused: .refused, .timedOut: .timedOut,
    ]
    self = error as? Failure ?? Failure((error as? EarshotError).flatMap { kinds[$0.code] } ?? .failed, "\(error)")
  }

  package static let messageTooLong: Failure = Failure(
    .usage, "a message may have at most 1 MiB (\(Control.messageBytes) bytes); send it in parts")

  package static let unexpectedReply: Failure = Failure(
    .failed, "the service gave an answer that this command does not know; run `earshot stop`, then try again")

  package var description: String { message }
}
