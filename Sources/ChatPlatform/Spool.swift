import CLinux
import EarshotLinux
import Glibc

/// Copies of input that can be read only once, such as a pipe's, kept until their transfers have ended.
package struct Spool {
  /// A folder for one copy. The service leaves it alone for as long as this value lives.
  package struct Slot {
    package let path: String
    package let folder: OpenFile
  }

  private let path: String

  package init(of profile: UserProfile) { path = "\(profile.dataFolder)/spool" }

  package func makeSlot() throws(SystemError) -> Slot {
    while true {
      let slot = "\(path)/\(String(UInt64.random(in: 0 ... .max), radix: 16))"
      try Files.makeFolders(slot)
      // The service may remove it in the moment before it is locked.
      guard let folder = try? OpenFile.workingFolder.openFolder(Array(slot.utf8)) else {
        if access(slot, F_OK) == 0 { throw SystemError("open", number: EACCES) }
        continue
      }
      flock(folder.descriptor, LOCK_EX)
      if try folder.status().st_nlink > 0 { return Slot(path: slot, folder: folder) }
    }
  }

  package func remove(_ slot: Slot) { try? OpenFile.workingFolder.remove(Array(slot.path.utf8)) }

  package func removeAll(except sources: [String]) {
    // By the slot's own name, since a command may have reached the data folder by another path.
    let used = Set(sources.compactMap { $0.split(separator: "/").dropLast().last.map(String.init) })
    for name in (try? Files.list(path)) ?? [] where !used.contains(name) {
      guard let folder = try? OpenFile.workingFolder.openFolder(Array("\(path)/\(name)".utf8)),
        flock(folder.descriptor, LOCK_EX | LOCK_NB) == 0
      else { continue }
      remove(Slot(path: "\(path)/\(name)", folder: folder))
    }
  }
}
