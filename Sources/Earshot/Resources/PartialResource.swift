import CLinux
import EarshotCore
import EarshotLinux
import EarshotTLS
import Glibc

/// What an interrupted transfer has left, in a hidden folder, for the next attempt to resume from.
public struct PartialResource: Sendable {
  static let itemName: OpenFile.Name = Array("item".utf8)

  let folder: String
  let name: OpenFile.Name

  /// The leftovers of the offer with this ID from this peer, which was being saved in `folder`.
  public init(id: String, from peer: PeerID, in folder: String) {
    self.folder = folder
    name = Array(".earshot-\(Hex.encode(SHA256.hash(peer.bytes + id.utf8).prefix(12))).part".utf8)
  }

  /// False once the resource has its final name.
  public var exists: Bool { (try? OpenFile.workingFolder.status(of: path + [.slash] + Self.itemName)) != nil }

  /// Removes it, for when the transfer will not be resumed.
  public func discard() async { await withBlockingAllowed { _ = remove() } }

  /// Returns whether it was there, and is gone.
  @discardableResult
  package func remove() -> Bool { (try? OpenFile.workingFolder.remove(path)) != nil }

  /// Creates the hidden folder if need be, and waits until no other attempt is using it.
  func lock() async throws -> OpenFile {
    while true {
      try OpenFile.workingFolder.makeFolders(folder.fileSystemBytes)
      do {
        try OpenFile.workingFolder.makeFolder(path, mode: 0o700)
      } catch {
        guard error.number == EEXIST else { throw error }
      }
      let hidden = try OpenFile.workingFolder.openFolder(path)
      // A file system without locks is no reason to refuse the file.
      let isFree = flock(hidden.descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK
      if isFree, try hidden.status().st_nlink > 0 { return hidden }
      try await Task.sleep(for: .milliseconds(100))
    }
  }

  private var path: OpenFile.Name { folder.fileSystemBytes + [.slash] + name }
}
