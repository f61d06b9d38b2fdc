/// The result of one check of this machine.
package struct Finding: Equatable, Sendable {
  package let check: String
  package let detail: String
  /// What mends the fault; nil if there is none.
  package let fix: String?

  package var isOK: Bool { fix == nil }

  package init(_ check: String, _ detail: String, fix: String? = nil) {
    self.check = check
    self.detail = detail
    self.fix = fix
  }

  /// Takes a reason in the form that all of ours have: the cause, a semicolon or else a colon, and the remedy.
  package init(_ check: String, reason: String) {
    for mark: Character in [";", ":"] {
      guard let cut = reason.indices.last(where: { reason[$0...].hasPrefix("\(mark) ") }) else { continue }
      self.init(check, String(reason[..<cut]), fix: String(reason[cut...].dropFirst(2)))
      return
    }
    self.init(check, reason, fix: "see what led to it with `earshot log`")
  }
}
