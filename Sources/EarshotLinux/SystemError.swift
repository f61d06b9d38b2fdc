import Glibc

/// A failed system call.
package struct SystemError: Error, Hashable, CustomStringConvertible {
  package let call: String
  package let number: Int32

  package init(_ call: String, number: Int32 = errno) {
    self.call = call
    self.number = number
  }

  /// The system's own words, such as "No space left on device".
  package var reason: String { String(cString: strerror(number)) }
  package var wouldBlock: Bool { number == EAGAIN }
  package var description: String { "\(call): \(reason)" }
}

/// Runs a call that returns -1 on failure, again if a signal interrupted it.
@discardableResult
package func systemCall<Result: SignedInteger>(_ name: String, _ call: () -> Result) throws(SystemError) -> Result {
  while true {
    let result = call()
    if result != -1 { return result }
    let number = errno
    if number != EINTR { throw SystemError(name, number: number) }
  }
}
