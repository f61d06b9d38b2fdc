import ChatStore
import Earshot
import EarshotLinux
import Glibc

/// Whether a service could use a profile's data folder. It does not create the folder.
enum DataFolderCheck {
  private static let name: String = "data"
  /// Room for the database's log to take the longest message.
  private static let leastFreeBytes: UInt = 4 << 20

  static func run(for profile: UserProfile) -> Finding {
    var existing = profile.dataFolder
    while access(existing, F_OK) != 0, Files.parent(of: existing) != existing { existing = Files.parent(of: existing) }
    let isCreated = existing == profile.dataFolder
    if let fault = fault(inFolder: existing, mustBeOurs: isCreated) { return fault }
    for file in [profile.databasePath, "\(profile.dataFolder)/lock"] where access(file, F_OK) == 0 {
      if access(file, R_OK | W_OK) != 0 { return denied(file, rights: "u+rw") }
    }
    do {
      if access(profile.identityPath, F_OK) == 0 { _ = try Identity.stored(at: profile.identityPath) }
      try profile.checkNothingIsLost()
      _ = try Database.openForReading(at: profile.databasePath)
    } catch {
      return Finding(name, reason: "\(error)")
    }
    return Finding(name, isCreated ? profile.dataFolder : "\(profile.dataFolder) will be created")
  }

  /// It takes as long as reading all of the database does.
  static func damage(in profile: UserProfile) -> Finding? {
    do { try Database.openForReading(at: profile.databasePath)?.checkContents() } catch {
      return Finding(name, reason: "\(error)")
    }
    return nil
  }

  /// For when `run` does not return in time.
  static func stuck(_ profile: UserProfile) -> Finding {
    Finding(
      name, "\(profile.dataFolder) does not answer",
      fix: "check its disk with `findmnt -T \(quoted(profile.dataFolder))`, and close other programs that use it")
  }

  private static func fault(inFolder folder: String, mustBeOurs: Bool) -> Finding? {
    var status = stat()
    guard stat(folder, &status) == 0, status.st_mode & S_IFMT == S_IFDIR else {
      return Finding(name, "\(folder) is not a folder", fix: "run `mv \(quoted(folder)) \(quoted(folder + ".old"))`")
    }
    guard access(folder, W_OK | X_OK) == 0 else { return denied(folder, rights: "u+rwx") }
    if mustBeOurs, status.st_uid != geteuid() { return foreign(folder) }
    var disk = statvfs()
    // Some file systems report no size at all.
    guard statvfs(folder, &disk) == 0, disk.f_blocks > 0, disk.f_bavail < leastFreeBytes / max(disk.f_frsize, 1)
    else { return nil }
    return Finding(name, "the disk of \(folder) is full", fix: "free some space; `df -h \(quoted(folder))` shows it")
  }

  /// Call it while `errno` is that of the refusal.
  private static func denied(_ path: String, rights: String) -> Finding {
    let error = SystemError("access")
    let detail = "cannot write to \(path): \(error.reason)"
    var status = stat()
    guard error.number == EACCES, stat(path, &status) == 0 else { return Finding(name, detail, fix: elsewhere) }
    return status.st_uid == geteuid()
      ? Finding(name, detail, fix: "run `chmod \(rights) \(quoted(path))`") : foreign(path)
  }

  private static let elsewhere: String = "choose another place with `export XDG_DATA_HOME=FOLDER`"

  /// Taking over is advised only inside the home, where `sudo earshot` leaves such files.
  private static func foreign(_ path: String) -> Finding {
    let isAtHome = path.hasPrefix("\(Environment.home)/")
    return Finding(
      name, "\(path) belongs to another user", fix: isAtHome ? "run `sudo chown -R $USER \(quoted(path))`" : elsewhere)
  }

  private static func quoted(_ path: String) -> String {
    if path.allSatisfy({ $0.isLetter || $0.isNumber || "/._-".contains($0) }) { return path }
    return "'\(path.split(separator: "'", omittingEmptySubsequences: false).joined(separator: #"'\''"#))'"
  }
}
