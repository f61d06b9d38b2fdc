import EarshotLinux
import FoundationEssentials
import Glibc
import TestSupport
import Testing

@Suite final class FilesTests: Sendable {
  private let folder: String = "/tmp/earshot-test-\(UUID())"
  private var path: String { "\(folder)/file" }

  init() throws { try Files.makeFolders(folder) }
  deinit { try? FileManager.default.removeItem(atPath: folder) }

  @Test func aWrittenFileIsWholePrivateAndAlone() throws {
    #expect(try Files.read(path) == nil)
    let large = [UInt8](repeating: 7, count: 10_000)
    for contents in [[1], large] { try Files.writeAtomically(contents, to: path) }
    #expect(try Files.read(path) == large)
    #expect(permissions(of: path) == 0o600)
    #expect(try Files.list(folder) == ["file"])
  }

  @Test func withoutReplacingTheOldFileStays() throws {
    try Files.writeAtomically([1], to: path, replacing: false)
    let error = thrown(SystemError.self) { try Files.writeAtomically([2], to: path, replacing: false) }
    #expect(error?.number == EEXIST)
    #expect(try Files.read(path) == [1])
    #expect(try Files.list(folder) == ["file"])
  }

  @Test func readingStopsAtTheLimit() throws {
    try Files.writeAtomically([1, 2, 3], to: path)
    #expect(try Files.read(path, limit: 3) == [1, 2, 3])
    #expect(throws: SystemError("read", number: EFBIG)) { try Files.read(path, limit: 2) }
  }

  @Test func aPrivateFolderIsClosedToOthersAndIsNoLink() throws {
    let nested = "\(folder)/a/b"
    try Files.makeFolders(nested)
    chmod(nested, 0o777)
    try Files.makePrivateFolder(nested)
    #expect([permissions(of: "\(folder)/a"), permissions(of: nested)] == [0o700, 0o700])
    symlink(nested, path)
    #expect(throws: SystemError("lstat", number: EPERM)) { try Files.makePrivateFolder(path) }
  }

  @Test(arguments: [("/a/b", "/a"), ("/a", "/"), ("a", ".")])
  func parents(path: String, parent: String) {
    #expect(Files.parent(of: path) == parent)
  }

  private func permissions(of path: String) -> mode_t? {
    var status = stat()
    return stat(path, &status) == 0 ? status.st_mode & 0o777 : nil
  }
}
