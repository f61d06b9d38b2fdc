/// One family of parsers, as a fuzzer sees it.
struct FuzzTarget: Sendable, CustomStringConvertible {
  let description: String
  /// Valid inputs, for mutation to start from.
  let samples: [[UInt8]]
  /// Refusing an input is fine. It traps if a parser does, or if what was accepted breaks a rule.
  let run: @Sendable ([UInt8]) -> Void

  init(_ name: String, samples: [[UInt8]], run: @escaping @Sendable ([UInt8]) -> Void) {
    (description, self.samples, self.run) = (name, samples, run)
  }

  init(_ name: String, texts: [String], run: @escaping @Sendable ([UInt8]) -> Void) {
    self.init(name, samples: texts.map { Array($0.utf8) }, run: run)
  }

  static let all: [FuzzTarget] = [
    .frames, .adverts, .bluetoothPackets, .txtRecords, .requests, .cards, .settings, .addresses, .typedText, .guests,
  ]
}
