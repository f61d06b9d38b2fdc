import Earshot
import EarshotLinux
import Glibc

/// Copies of cards' images, as files that other programs can open.
package struct CardImages {
  /// The ending comes from this list, and never from a peer.
  private static let formats: [(start: [UInt8], ending: String)] = [
    ([0x89, 0x50, 0x4E, 0x47], "png"), ([0xFF, 0xD8, 0xFF], "jpg"), (Array("GIF8".utf8), "gif"),
    (Array("RIFF".utf8), "webp"),
  ]

  private let folder: String

  package init(of profile: UserProfile) { folder = profile.imageFolder }

  /// Nil unless the bytes start as an image does.
  package static func ending(of start: [UInt8]) -> String? { formats.first { start.starts(with: $0.start) }?.ending }

  package func removeAll() { try? OpenFile.workingFolder.remove(Array(folder.utf8)) }

  /// Nil if there is no image, or the disk is full.
  package func copy(of image: [UInt8]) -> String? {
    guard !image.isEmpty else { return nil }
    let ending = Self.ending(of: image) ?? "bin"
    let path = "\(folder)/\(Hex.encode(SHA256.hash(image).prefix(12))).\(ending)"
    guard access(path, F_OK) != 0 else { return path }
    try? Files.makeFolders(folder)
    return (try? Files.writeAtomically(image, to: path)).map { path }
  }
}
