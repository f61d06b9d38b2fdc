import EarshotLinux
import Testing

@testable import Earshot

@Suite(.timeLimit(.minutes(2)))
struct CompressionTests {
  private static let block = TreeRecord.blockBytes

  /// The same on every run, and of no use to a compressor.
  private static func noise(_ count: Int) -> [UInt8] { (0..<count / 32).flatMap { SHA256.hash(Array("\($0)".utf8)) } }

  @Test(arguments: [true, false]) func onlyASlowLinkCarriesWhatShrinksCompressed(isSlow: Bool) async throws {
    let pair = try await Pair(isSlow: isSlow)
    var files = ["a-text": pattern(9 * Self.block + 5), "b-noise": Self.noise(2 * Self.block), "empty": []]
    for number in 0..<200 { files["small/\(number)"] = pattern(3000 + number) }
    for (name, bytes) in files { try pair.write(bytes, to: "tree/\(name)") }
    let saved = try await pair.transfer("\(pair.root)/tree")
    for (name, bytes) in files { #expect(try contents(of: "\(saved)/\(name)") == bytes) }
    let (sent, size) = (
      await pair.nodes[0].links().map(\.sentBytes).reduce(0, +), files.values.map(\.count).reduce(0, +)
    )
    #expect(isSlow ? sent < size / 3 : sent > size)
  }

  @Test func aBatchCannotGrowPastItsLimitOrHoldAnother() throws {
    let zstandard = try #require(Zstandard.shared)
    func unpack(_ messages: [TransferMessage]) throws -> [TreeRecord] {
      let frame = zstandard.compress(messages.map(\.encoded).flatMap { $0.head + $0.data }, into: Self.block)
      return try RecordPacker.unpack(#require(frame)[...])
    }
    let record = TreeRecord.block(offset: 0, pattern(Self.block)[...])
    #expect(try unpack(Array(repeating: .record(record), count: 3)) == [record, record, record])
    for wrong in [Array(repeating: TransferMessage.record(record), count: 4), [.compressed([1])], [.saved]] {
      #expect(throws: EarshotError.self) { try unpack(wrong) }
    }
    #expect(throws: EarshotError.self) { try RecordPacker.unpack([1, 2, 3]) }
  }

  @Test func aReceiverOnTheFirstReleaseIsSentNothingCompressed() throws {
    let (key, digest) = ([UInt8](repeating: 1, count: 32), [UInt8](repeating: 1, count: 16))
    #expect(
      try TransferMessage(decoding: ([1, 0] + key + digest)[...])
        == .resume(count: 0, key: key, digest: digest, takesCompressed: false))
  }
}
