import ChatModel

/// The transfers of one `send-file`, and how far they have got together.
struct FileBatch {
  private(set) var files: [FileSummary]
  private let positions: [String: Int]

  init(_ files: [FileSummary]) {
    self.files = files
    positions = Dictionary(files.enumerated().map { ($1.id, $0) }) { first, _ in first }
  }

  var isSettled: Bool { files.allSatisfy(\.status.isFinal) }
  var totalBytes: Int { files.reduce(0) { $0 + $1.size } }
  var doneBytes: Int { files.reduce(0) { $0 + ($1.status.isFinal ? $1.size : $1.doneBytes) } }
  var current: FileSummary? { files.first { $0.status == .moving } ?? files.first { !$0.status.isFinal } }

  /// Whether it is progress for one of ours.
  mutating func update(_ file: FileSummary) -> Bool {
    guard let index = positions[file.id], !files[index].status.isFinal else { return false }
    defer { files[index] = file }
    return file.status.isFinal || file.doneBytes > files[index].doneBytes
  }

  /// Why nothing moves.
  var obstacle: String {
    guard let file = current else { return "" }
    if file.status == .offered { return "\(file.peer.label) has yet to accept it" }
    return file.status == .moving ? "the link to \(file.peer.label) stands still" : file.reason ?? "it waits"
  }

  var failure: Failure? {
    let lost = files.filter { $0.status == .failed || $0.status == .declined }
    guard let first = lost.first(where: { $0.status == .failed }) ?? lost.first else { return nil }
    let others = lost.count > 1 ? "; `earshot files` lists \(lost.count - 1) more that did not arrive" : ""
    return first.status == .declined
      ? Failure(.refused, "\(first.peer.label) declined \(first.name)\(others)")
      : Failure(.failed, "\(first.name) did not reach \(first.peer.label): \(first.reason ?? "it failed")\(others)")
  }

  var conclusion: String {
    let what = files.count == 1 ? files[0].name.printable : Format.count(files.count, "transfer")
    return "\(isSettled ? "Delivered" : "Queued") \(what) (\(Format.bytes(totalBytes)))."
  }
}
