import ChatControl
import ChatStore
import Earshot
import EarshotLinux
import Glibc

/// Describes cards to commands, which get an image as a file that other programs can open.
@MainActor
struct CardImages {
  /// The ending comes from this list, and never from a peer.
  private static let formats: [(start: [UInt8], ending: String)] = [
    ([0x89, 0x50, 0x4E, 0x47], "png"), ([0xFF, 0xD8, 0xFF], "jpg"), (Array("GIF8".utf8), "gif"),
    (Array("RIFF".utf8), "webp"),
  ]

  let folder: String
  let directory: Directory

  func summary(of body: [UInt8], by author: PeerID?, in room: RoomID?) throws -> CardSummary {
    let card = try Card(decoding: body)
    return CardSummary(
      card, by: author.map { directory.ref($0) } ?? directory.own, room: directory.room(room)?.name,
      imagePath: card.image.isEmpty ? nil : copy(of: card.image))
  }

  func removeAll() { try? OpenFile.workingFolder.remove(Array(folder.utf8)) }

  /// Nil if the disk is full.
  private func copy(of image: [UInt8]) -> String? {
    let ending = Self.formats.first { image.starts(with: $0.start) }?.ending ?? "bin"
    let path = "\(folder)/\(Hex.encode(SHA256.hash(image).prefix(12))).\(ending)"
    guard access(path, F_OK) != 0 else { return path }
    try? Files.makeFolders(folder)
    return (try? Files.writeAtomically(image, to: path)).map { path }
  }
}
