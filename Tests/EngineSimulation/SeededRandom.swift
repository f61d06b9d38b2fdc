/// SplitMix64, so that a failing seed can be run again.
struct SeededRandom: RandomNumberGenerator {
  var state: UInt64

  init(_ seed: Int) { state = UInt64(truncatingIfNeeded: seed) }

  mutating func next() -> UInt64 {
    state &+= 0x9E37_79B9_7F4A_7C15
    var mixed = (state ^ (state >> 30)) &* 0xBF58_476D_1CE4_E5B9
    mixed = (mixed ^ (mixed >> 27)) &* 0x94D0_49BB_1331_11EB
    return mixed ^ (mixed >> 31)
  }

  mutating func int(_ range: ClosedRange<Int>) -> Int { Int.random(in: range, using: &self) }
  mutating func chance(_ probability: Double) -> Bool { Double.random(in: 0..<1, using: &self) < probability }
  mutating func bytes(_ count: Int) -> [UInt8] { (0..<count).map { _ in next() } }

  static func hash(_ bytes: [UInt8]) -> [UInt8] {
    var random = SeededRandom(bytes.reduce(17) { $0 &* 1_000_003 &+ Int($1) })
    return random.bytes(32)
  }
}
