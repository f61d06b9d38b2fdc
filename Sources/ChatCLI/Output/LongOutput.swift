import ChatModel

/// Prints a result of any length piece by piece, as lines or as one JSON array, in bounded memory.
struct LongOutput {
  let isJSON: Bool
  private(set) var isEmpty: Bool = true
  private var pending: String

  init(for invocation: Invocation) {
    isJSON = invocation.has(.json)
    pending = isJSON ? "[" : ""
  }

  /// With no object, there is nothing for scripts.
  mutating func add(_ object: @autoclosure () -> JSON?, or line: @autoclosure () -> String) throws(Failure) {
    guard let text = isJSON ? object()?.jsonText : line() + "\n" else { return }
    pending += isJSON && !isEmpty ? "," + text : text
    isEmpty = false
    guard pending.utf8.count > 64 << 10 else { return }
    try Console.print(pending, terminator: "")
    pending = ""
  }

  func finish() throws(Failure) { try Console.print(pending, terminator: isJSON ? "]\n" : "") }
}
