import ChatStore
import EarshotLinux
import FoundationEssentials
import Glibc

/// One identity on this machine, and where its files are.
package struct UserProfile: Sendable {
  /// Nil for the user's main identity.
  package let name: String?
  package let configFolder: String
  package let dataFolder: String

  package init(
    name: String?, configHome: String = Environment.configHome, dataHome: String = Environment.dataHome
  ) throws(EarshotError) {
    if let name, !Self.isValid(name) {
      throw EarshotError(
        .invalidArgument,
        "\"\(name.printable)\" cannot name a profile; use 1 to \(Limits.nameBytes) bytes, with no slash or leading dot")
    }
    let folder = name.map { "earshot/profiles/\($0)" } ?? "earshot"
    self.name = name
    configFolder = "\(configHome)/\(folder)"
    dataFolder = "\(dataHome)/\(folder)"
  }

  package var settingsPath: String { "\(configFolder)/config" }
  package var databasePath: String { "\(dataFolder)/earshot.db" }
  package var identityPath: String { "\(dataFolder)/identity.pem" }
  /// Copies of cards' images, which can be made again from the database.
  package var imageFolder: String { "\(dataFolder)/images" }
  /// The secret words of games under way.
  package var gameFolder: String { "\(dataFolder)/games" }
  /// The links to the guest page that are open, with their secrets.
  package var guestLinksPath: String { "\(dataFolder)/guest-links" }
  package var logPath: String { "\(dataFolder)/earshot.log" }

  package var defaultSettings: Settings {
    let host = ProcessInfo.processInfo.hostName.clipped(toBytes: Limits.nameBytes)
    return Settings(
      defaultName: name ?? (host.isEmpty ? "localhost" : host), home: Environment.home,
      downloadFolder: Self.downloadFolder)
  }

  /// Desktops record it in `user-dirs.dirs`, as `XDG_DOWNLOAD_DIR="$HOME/Downloads"`.
  private static var downloadFolder: String {
    let bytes = (try? Files.read("\(Environment.configHome)/user-dirs.dirs")) ?? []
    let line = String(decoding: bytes, as: UTF8.self).split(separator: "\n").last { $0.hasPrefix("XDG_DOWNLOAD_DIR=") }
    let recorded = line?.split(separator: "\"").dropFirst().first.map(String.init)
    let folder = Environment.variable("XDG_DOWNLOAD_DIR") ?? recorded ?? "$HOME/Downloads"
    return folder.hasPrefix("$HOME") ? Environment.home + folder.dropFirst("$HOME".count) : folder
  }

  /// Creates the data folder, and throws unless it can be written.
  package func prepareDataFolder() throws(EarshotError) {
    do throws(SystemError) {
      try Files.makeFolders(dataFolder)
      // The final dot follows a folder that is a symbolic link.
      try Files.makePrivateFolder("\(dataFolder)/.")
      try systemCall("access") { access(dataFolder, W_OK) }
    } catch {
      throw EarshotError(
        .storage,
        "cannot write to the data folder \(dataFolder): \(error.reason); make it writable, or set XDG_DATA_HOME")
    }
  }

  /// Throws where making a missing file anew would hide a loss. The database is made first, and then the identity.
  package func checkNothingIsLost() throws {
    var status = stat()
    guard stat(databasePath, &status) == 0 else { return }
    if access(identityPath, F_OK) == 0 {
      guard status.st_size == 0 else { return }
      throw StorageError(path: databasePath, cause: "it is empty")
    }
    guard let database = try Database.openForReading(at: databasePath), try !database.peers.all().isEmpty else {
      return
    }
    throw EarshotError(
      .storage,
      "the identity file \(identityPath) is missing, and your contacts know you by it; "
        + "restore it from a backup, or move its folder away to start again as a new peer")
  }

  private static func isValid(_ name: String) -> Bool {
    (1...Limits.nameBytes).contains(name.utf8.count) && name.utf8.first != UInt8(ascii: ".")
      && !name.utf8.contains(UInt8(ascii: "/")) && name.printable == name
  }
}
