internal import Earshot
import Foundation

/// The secret keys of archived local peers. Apps send archived IDs to each other, so a key cannot be in the archive.
struct KeyStore {
  let folder: URL

  static var standard: KeyStore {
    let data = FileManager.default.urls(for: .applicationSupportDirectory, in: .userDomainMask)[0]
    return KeyStore(folder: data.appendingPathComponent("earshot-multipeer"))
  }

  func keep(_ identity: Identity) throws { try identity.store(at: file(of: identity.key.id).path) }

  func identity(of id: PeerID) throws -> Identity {
    let file = file(of: id)
    guard FileManager.default.fileExists(atPath: file.path), case let identity = try Identity.stored(at: file),
      identity.key.id == id
    else {
      throw MCError(
        .invalidParameter,
        "the MCPeerID is not this user's, since its key is not in \(file.path); make one with MCPeerID(displayName:)")
    }
    return identity
  }

  private func file(of id: PeerID) -> URL { folder.appendingPathComponent("\(id).pem") }
}
