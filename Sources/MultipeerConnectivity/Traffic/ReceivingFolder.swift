import Foundation

/// Where one resource is received. It is the user's alone, and goes when the program exits, if not before.
struct ReceivingFolder: Sendable {
  nonisolated(unsafe) private static var existing: Set<URL> = {
    atexit { for url in synchronized({ ReceivingFolder.existing }) { try? FileManager.default.removeItem(at: url) } }
    return []
  }()

  private let url: URL = FileManager.default.temporaryDirectory.appendingPathComponent("earshot-resource-\(UUID())")

  func create() throws -> URL {
    try FileManager.default.createDirectory(
      at: url, withIntermediateDirectories: false, attributes: [.posixPermissions: 0o700])
    synchronized { _ = Self.existing.insert(url) }
    return url
  }

  func remove() {
    try? FileManager.default.removeItem(at: url)
    synchronized { _ = Self.existing.remove(url) }
  }

  /// Apple removes a received file when the delegate returns, but many apps move it a little later on another queue.
  func removeSoon() { DispatchQueue.global().asyncAfter(deadline: .now() + .seconds(60)) { remove() } }
}
