import CLinux
import EarshotCore
import EarshotLinux
import Glibc

/// A watched folder of empty files named `ID.PORT.NONCE`, each locked by the process that it announces.
/// The kernel drops the lock however that process ends. Use it on the shared reactor only.
final class AdvertFolder {
  struct Advert: Hashable {
    let name: String
    let id: PeerID
    let port: UInt16

    init(id: PeerID, port: UInt16) {
      // The nonce makes a restart on the same port a new advert.
      name = "\(id).\(port).\(String(UInt32.random(in: 0 ... .max), radix: 16))"
      self.id = id
      self.port = port
    }

    init?(name: String) {
      let parts = name.split(separator: ".", omittingEmptySubsequences: false)
      guard parts.count == 3, let id = PeerID(String(parts[0])), let port = Endpoint.port(parts[1]) else { return nil }
      self.name = name
      self.id = id
      self.port = port
    }
  }

  private let path: String
  private let notifier: Int32
  private var registration: Reactor.Registration?
  private var own: (advert: Advert, descriptor: Int32)?
  private var isWatched: Bool = true

  /// `onChange` must call `takeChanges`.
  init(path: String, onChange: @escaping @Sendable () -> Void) throws(SystemError) {
    try Files.makePrivateFolder(path)
    self.path = path
    notifier = try systemCall("inotify_init1") { inotify_init1(Int32(IN_NONBLOCK | IN_CLOEXEC)) }
    let events = UInt32(IN_MOVED_TO | IN_DELETE | IN_CLOSE_WRITE)
    try systemCall("inotify_add_watch") { [notifier] in inotify_add_watch(notifier, path, events) }
    registration = try Reactor.shared.watch(notifier, for: .readable) { _ in onChange() }
  }

  deinit {
    withdraw()
    if let registration { Reactor.shared.unwatch(registration) }
    // Closing an inotify descriptor waits some milliseconds for the kernel.
    startThread { [notifier] in close(notifier) }
  }

  /// False once somebody has removed the folder or our advert, as a logout or a cleaner of /tmp does.
  var isIntact: Bool { isWatched && access(own.map { "\(path)/\($0.advert.name)" } ?? path, F_OK) == 0 }

  func publish(id: PeerID, port: UInt16) throws(SystemError) {
    guard own == nil else { return }
    let advert = Advert(id: id, port: port)
    // It gets its name only once it is locked, or a reader would sweep it away.
    let draft = "\(path)/.\(advert.name)"
    let descriptor = try systemCall("open") { open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600) }
    do {
      try systemCall("flock") { flock(descriptor, LOCK_EX | LOCK_NB) }
      try systemCall("rename") { rename(draft, "\(path)/\(advert.name)") }
    } catch {
      unlink(draft)
      close(descriptor)
      throw error
    }
    own = (advert, descriptor)
  }

  func withdraw() {
    guard let (advert, descriptor) = own.take() else { return }
    unlink("\(path)/\(advert.name)")
    close(descriptor)
  }

  /// The adverts whose owners are alive. The others are removed.
  func liveAdverts() -> Set<Advert> {
    let adverts = ((try? Files.list(path)) ?? []).compactMap(Advert.init(name:))
    return Set(adverts.filter { isHeldElseRemove("\(path)/\($0.name)") })
  }

  func takeChanges() {
    let header = MemoryLayout<inotify_event>.size
    withUnsafeTemporaryAllocation(byteCount: 4096, alignment: 8) { buffer in
      while case let count = read(notifier, buffer.baseAddress, buffer.count), count > 0 {
        var offset = 0
        while offset + header <= count {
          let event = buffer.loadUnaligned(fromByteOffset: offset, as: inotify_event.self)
          let name = buffer[(offset + header)...].prefix(Int(event.len)).prefix { $0 != 0 }
          offset += header + Int(event.len)
          if event.mask & UInt32(IN_IGNORED) != 0 { isWatched = false }
          // Only the owner has it open for writing. The kernel tells of the close just before it drops the lock.
          if event.mask & UInt32(IN_CLOSE_WRITE) != 0 { unlink("\(path)/\(String(decoding: name, as: UTF8.self))") }
        }
      }
    }
  }

  private func isHeldElseRemove(_ file: String) -> Bool {
    let descriptor = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW)
    guard descriptor >= 0 else { return false }
    defer { close(descriptor) }
    if flock(descriptor, LOCK_SH | LOCK_NB) != 0 { return true }
    unlink(file)
    return false
  }
}
