import ChatModel
import ChatPlatform
import EarshotLinux
import FoundationEssentials

/// A profile in a folder of its own, which goes with this object.
final class Scratch: Sendable {
  let profile: UserProfile
  private let root: String = "\(FileManager.default.temporaryDirectory.path)/earshot-test-\(UUID())"

  init(name: String = "ada") throws {
    profile = try UserProfile(name: name, configHome: "\(root)/config", dataHome: "\(root)/data")
    try profile.prepareDataFolder()
    try Files.makeFolders(profile.configFolder)
  }

  deinit { try? FileManager.default.removeItem(atPath: root) }
}

/// An ID that starts with these hexadecimal digits.
func peerID(_ start: String) -> PeerID {
  PeerID(digest: Hex.decode(start + String(repeating: "0", count: 32 - start.count)) ?? [])
}
