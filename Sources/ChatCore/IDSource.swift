/// Makes the IDs of items, cards, transfers and logs.
final class IDSource {
  private var random: any RandomNumberGenerator
  private lazy var prefix: String = hexadecimal(bytes: 8)
  private var count: UInt64 = 0

  init(_ random: any RandomNumberGenerator) { self.random = random }

  /// They count up from a random start, which keeps both sides' indexes compact.
  func item() -> String {
    count += 1
    let digits = String(count, radix: 16)
    return prefix + String(repeating: "0", count: max(8 - digits.utf8.count, 0)) + digits
  }

  /// Short enough to type.
  func short() -> String { hexadecimal(bytes: 6) }

  func bytes(_ count: Int) -> [UInt8] { (0..<count).map { _ in random.next() } }

  private func hexadecimal(bytes count: Int) -> String { Hex.encode(bytes(count)) }
}
