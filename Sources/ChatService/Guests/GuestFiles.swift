import ChatCore
import Earshot
import EarshotLinux
import Glibc

/// The files that pass between the host and one guest. The page's process moves the bytes.
@MainActor
struct GuestFiles {
  /// Unfinished uploads, past which the oldest is given up.
  private static let mostParts: Int = 4

  let loop: Loop
  let guest: Guest

  var feed: GuestFeed {
    let directory = loop.core.directory
    return GuestFeed(
      loop.core.database, for: guest, in: directory.conversation(of: guest),
      name: { $0.map(directory.nameForGuests) ?? directory.own.label },
      readCard: Card.init(decoding:))
  }

  private var downloads: String { loop.core.settings.downloads }
  /// Beside the final files, so that a whole one only needs a new name.
  private var parts: String { "\(downloads)/.earshot-guest-\(guest.idPrefix).part" }

  /// Returns where the bytes go; nil if the file is stored already. `charge` is called once for each new one.
  func beginUpload(_ id: String, size: Int, charge: () throws -> Void) throws -> String? {
    guard try loop.core.database.transfers.transfer(id) == nil else { return nil }
    guard (0...Guest.fileBytes).contains(size) else {
      throw GuestRefusal(413, "A file may have at most \(Guest.fileBytes >> 30) GiB.")
    }
    guard try loop.core.database.guests.uploadedBytes(of: guest) + size <= Guest.totalFileBytes else {
      throw GuestRefusal(413, "A guest may send \(Guest.totalFileBytes >> 30) GiB in all.")
    }
    // After a failure between naming the file and recording that, it is taken back, so that it does not come twice.
    if access("\(parts)/\(id)", F_OK) != 0, let named = try Files.read("\(parts)/\(id).name") {
      try? OpenFile.workingFolder.move(named, to: .workingFolder, as: "\(parts)/\(id)".fileSystemBytes)
    }
    guard access("\(parts)/\(id)", F_OK) != 0 else { return "\(parts)/\(id)" }
    try charge()
    try OpenFile.workingFolder.makeFolders(parts.fileSystemBytes)
    let folder = try OpenFile.workingFolder.openFolder(parts.fileSystemBytes)
    let byAge = try folder.names().map { (try folder.status(of: $0).st_mtim.tv_sec, $0) }.sorted { $0.0 > $1.0 }
    for (_, name) in byAge.dropFirst(Self.mostParts - 1) { try folder.remove(name) }
    _ = try folder.open(Array(id.utf8), O_WRONLY | O_CREAT)
    return "\(parts)/\(id)"
  }

  func finishUpload(_ id: String, name: String) async throws {
    let hash = guest.room == nil ? nil : try await Resource(path: "\(parts)/\(id)").contentHash()
    // Nothing is awaited from here on, so a second call for the same file finds it stored.
    guard try loop.core.database.transfers.transfer(id) == nil else { return }
    guard loop.core.directory.guest(guest.peer.id) != nil else { throw GuestRefusal.notIn }
    let folder = try OpenFile.workingFolder.openFolder(downloads.fileSystemBytes, followingLink: true)
    // A leading dot would hide it, and could make it a settings file where downloads go to the home folder.
    let shown = Array(name.utf8.split(separator: .slash).last?.drop { $0 == .dot } ?? ""[...].utf8)
    let final = FinalName(shown, isFolder: false, isPortable: true).free(in: folder)
    let part = "\(parts)/\(id)".fileSystemBytes
    try Files.writeAtomically(downloads.fileSystemBytes + [.slash] + final, to: "\(parts)/\(id).name")
    try OpenFile.workingFolder.move(part, to: folder, as: final)
    try Files.syncFolder(downloads)
    let saved = try Resource(surveying: "\(downloads)/\(String(fileSystemBytes: final))", name: nil)
    let file = SourceFile(saved.path, saved.name, saved.size, saved.entryCount, saved.fingerprint)
    try loop.ask(.guest(.upload(by: guest, id: id, file, hash: hash)))
    unlink("\(parts)/\(id).name")
    rmdir(parts)
  }

  func discardParts() { try? OpenFile.workingFolder.remove(parts.fileSystemBytes) }

  func download(_ key: Int64) async throws -> GuestAnswer.Reply {
    guard let transfer = try feed.transfer(of: key), let path = transfer.path else { throw GuestRefusal.notFound }
    // Whatever has taken the file's place since was not meant for the guest.
    guard let now = try? await Resource(path: path), !now.isFolder,
      transfer.isOutgoing ? now.fingerprint == transfer.anchor : now.size == transfer.size
    else {
      if transfer.peer == guest.peer.id {
        try loop.ask(.guest(.downloadEnded(transfer: transfer.id, failure: "it has changed or gone; send it again")))
      }
      throw GuestRefusal(410, "That file has been changed or moved. Ask for it again.")
    }
    return .file(path: path, name: transfer.name)
  }

  func noteDownload(_ key: Int64) throws {
    guard let transfer = try feed.transfer(of: key), transfer.peer == guest.peer.id, !transfer.status.isFinal else {
      return
    }
    try loop.ask(.guest(.downloadEnded(transfer: transfer.id, failure: nil)))
  }
}
