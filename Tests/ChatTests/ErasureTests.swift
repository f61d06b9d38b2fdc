import EarshotLinux
import Testing

@testable import ChatStore
@testable import EngineSimulation

struct ErasureTests {
  /// SQLite moves rows between pages as they grow and shrink, which must leave no copy behind.
  @Test(arguments: 1...3) func aDeletedTextIsInNoFileHoweverItsRowHasMoved(seed: Int) throws {
    let scratch = try Scratch()
    let database = try Database.openForWriting(at: scratch.profile.databasePath)
    var random = SeededRandom(seed)
    var (kept, deleted): ([Int64], Set<Int64>) = ([], [])
    try database.transaction {
      let bob = try database.peers.add(peerID("b0"), name: "bob")
      func add(_ kind: Item.Kind, marked mark: Int64) throws -> Int64 {
        let text = String(repeating: "<m\(mark)>", count: [1, 4, 20, 150, 900][random.int(0...4)])
        let item = Item(id: "\(random.next())", kind: kind, text: text)
        return try #require(try database.items.add(item, in: .direct(bob), from: bob, time: 0))
      }
      for _ in 0..<3000 {
        guard random.chance(0.5), !kept.isEmpty else {
          kept.append(try add(.text, marked: database.conversations.newestItem() + 1))
          continue
        }
        let index = random.int(max(kept.count - 100, 0)...kept.count - 1)
        let message = try #require(try database.messages.message(kept[index]))
        if random.chance(0.5) {
          let edit = try add(.edit, marked: message.key)
          try database.corrections.link(edit, to: message.name, revision: edit)
          try database.corrections.apply(edit: edit, to: message)
        } else {
          try database.corrections.edits(of: message.name, in: .direct(bob)).forEach(database.corrections.erase)
          try database.corrections.erase(message, by: 0)
          deleted.insert(kept.remove(at: index))
        }
      }
    }
    #expect(try database.checkpoint())
    let bytes = try ["", "-wal"].flatMap { try Files.read(scratch.profile.databasePath + $0, limit: .max) ?? [] }
    let marks = Set(
      bytes.split(separator: UInt8(ascii: "<")).compactMap { piece in
        (piece.first == UInt8(ascii: "m") ? piece.prefix(7) : []).firstIndex(of: UInt8(ascii: ">")).flatMap {
          Int64(String(decoding: piece[..<$0].dropFirst(), as: UTF8.self))
        }
      })
    #expect(marks.isSuperset(of: kept) && deleted.count > 500)
    #expect(marks.intersection(deleted) == [])
    try database.checkContents()
  }
}
