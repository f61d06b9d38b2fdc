import ChatModel

/// The transfers of one `send-file`, and how far they have got together.
struct FileBatch {
  private(set) var files: [FileSummary]
  let totalBytes: Int
  private(set) var doneBytes: Int = 0
  private let positions: [String: Int]
  /// All before it are finished.
  private var firstUnfinished: Int = 0
  private var moving: Set<Int> = []

  init(_ files: [FileSummary]) {
    self.files = files
    totalBytes = files.reduce(0) { $0 + $1.size }
    positions = Dictionary(files.enumerated().map { ($1.id, $0) }) { first, _ in first }
    for index in files.indices { count(index) }
  }

  var isSettled: Bool { firstUnfinished == files.count }
  var current: FileSummary? { isSettled ? nil : files[moving.min() ?? firstUnfinished] }

  /// Whether it is progress for one of ours.
  mutating func update(_ file: FileSummary) -> Bool {
    guard let index = positions[file.id], case let before = files[index], !before.status.isFinal else { return false }
    doneBytes -= before.doneBytes
    files[index] = file
    count(index)
    return file.status.isFinal || file.doneBytes > before.doneBytes
  }

  /// Why nothing moves.
  var obstacle: String {
    guard let file = current else { return "" }
    if file.status == .offered {
      return "\(file.peer.label) has yet to accept it\(file.room == nil ? "" : ", or to get it from another member")"
    }
    return file.status == .moving ? "the link to \(file.peer.label) stands still" : file.reason ?? "it waits"
  }

  /// One for each that did not arrive. Faults come last, as the last decides the exit code.
  var failures: [Failure] {
    files.filter { $0.status == .declined }.map { Failure(.refused, "\($0.peer.label) declined \($0.name)") }
      + files.filter { $0.status == .failed }.map {
        Failure(.failed, "\($0.name) did not reach \($0.peer.label): \($0.reason ?? "it failed")")
      }
  }

  var conclusion: String {
    let what = files.count == 1 ? files[0].name.printable : Format.count(files.count, "transfer")
    return "\(isSettled ? "Delivered" : "Queued") \(what) (\(Quantity.bytes(totalBytes)))."
  }

  private mutating func count(_ index: Int) {
    doneBytes += files[index].status.isFinal ? files[index].size : files[index].doneBytes
    if files[index].status == .moving { moving.insert(index) } else { moving.remove(index) }
    while firstUnfinished < files.count, files[firstUnfinished].status.isFinal { firstUnfinished += 1 }
  }
}
