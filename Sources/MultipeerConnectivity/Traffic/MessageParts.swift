internal import Earshot
import Foundation

/// Apple's API takes larger messages than the library. A part of the library's largest size is followed by more,
/// and the first shorter one, which may be empty, ends the message.
enum MessageParts {
  static let largestMessage: Int = 64 << 20

  struct Assembler {
    private var begun: Data = Data()

    /// Returns the message that this part completes.
    mutating func add(_ part: [UInt8]) throws -> Data? {
      guard begun.count + part.count <= largestMessage else {
        throw MCError(.invalidParameter, "it sent a message of more than \(largestMessage >> 20) MiB")
      }
      begun.append(contentsOf: part)
      guard part.count < Limits.messageBytes else { return nil }
      defer { begun = Data() }
      return begun
    }
  }

  static func split(_ message: Data) -> [Data] {
    stride(from: 0, through: message.count, by: Limits.messageBytes).map {
      message.dropFirst($0).prefix(Limits.messageBytes)
    }
  }
}
