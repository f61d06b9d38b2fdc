import ChatModel
import Earshot
import EarshotLinux
import Glibc

/// The one file that `make dist` makes, which the guest page offers.
package enum SelfContainedProgram {
  /// Beside a program that was unpacked from it, where an installation puts it, or in the build folder. Nil if missing.
  package static func open() -> OpenFile? {
    let folder = Files.parent(of: Subprocess.ownExecutable)
    return [".", "../lib/earshot", "../.."].compactMap {
      try? OpenFile.workingFolder.open("\(folder)/\($0)/\(name)".fileSystemBytes, O_RDONLY)
    }.first
  }

  /// Of a file, in hexadecimal.
  package static func checksum(of file: OpenFile) throws -> String {
    var hasher = SHA256()
    var size = 0
    while case let piece = try file.read(1 << 18, at: size), !piece.isEmpty {
      hasher.update(piece)
      size += piece.count
    }
    return Hex.encode(hasher.finalize())
  }

  package static var name: String {
    var system = utsname()
    uname(&system)
    let machine = withUnsafeBytes(of: system.machine) { String(decoding: $0.prefix { $0 != 0 }, as: UTF8.self) }
    return "earshot-\(Control.release)-\(machine).run"
  }
}
