import ChatControl
import ChatPlatform
import ChatStore
import EarshotLinux
import Glibc

/// Small pictures of image files, drawn with block characters by the program `chafa`, if that is installed.
///
/// It decodes in a process of its own, with limits, and one at a time while the chat goes on.
final class Thumbnails {
  static let size: (columns: Int, rows: Int) = (40, 10)
  private static let mostBytes: Int = 64 << 20
  private static let mostKept: Int = 256
  private static let endings: [String] = [".png", ".jpg", ".jpeg", ".gif", ".webp"]
  private static let command: [String] = [
    "--as=2000000000", "--cpu=10", "chafa", "--format=symbols", "--symbols=block+space", "--colors=240",
    "--animate=off", "--threads=1", "--optimize=0", "--size=\(size.columns)x\(size.rows)",
  ]

  private let isAvailable: Bool
  /// By path. Empty for what is no image.
  private var pictures: [String: [Row]] = [:]
  private var running: (path: String, process: pid_t, pipe: Int32, output: [UInt8])?

  init(for terminal: Terminal) { isAvailable = terminal.showsPictures && Subprocess.isInstalled("chafa") }

  deinit { if let running { kill(running.process, SIGKILL) } }

  var descriptors: [Int32] { running.map { [$0.pipe] } ?? [] }

  /// Empty until it is ready. A decoder is a lot of code to trust, so only our own and our contacts' files get to it.
  func rows(for file: Happening) -> [Row] {
    guard isAvailable, file.peer?.isContact != false, let path = file.path,
      Self.endings.contains(where: path.folded.hasSuffix)
    else { return [] }
    if let known = pictures[path] { return known }
    guard running == nil else { return [] }
    if pictures.count >= Self.mostKept { pictures = [:] }
    if Self.isImage(path), let (process, pipe) = try? Subprocess.spawn("prlimit", Self.command + [path], piped: 1) {
      running = (path, process, pipe, [])
    } else {
      pictures[path] = []
    }
    return []
  }

  /// Takes what the decoder has written by now.
  func collect() {
    while let job = running, !waitUntilReadable([job.pipe], seconds: 0).isEmpty {
      let bytes = (try? Files.readSome(from: job.pipe, upTo: 64 << 10)) ?? []
      running?.output += bytes
      guard bytes.isEmpty || job.output.count > 1 << 20 else { continue }
      close(job.pipe)
      kill(job.process, SIGKILL)
      _ = Subprocess.wait(for: job.process)
      (pictures[job.path], running) = (Self.rows(in: String(decoding: job.output, as: UTF8.self)), nil)
    }
  }

  /// Only block characters and colours are taken from what `chafa` prints.
  static func rows(in output: String) -> [Row] {
    var (foreground, background, isInverted): (Int32, Int32, Bool) = (-1, -1, false)
    let rows = output.lines.prefix(size.rows).map { line in
      var (spans, rest): ([Row.Span], Substring.UnicodeScalarView) = ([], line[...].unicodeScalars)
      while spans.count < size.columns, let scalar = rest.popFirst() {
        guard scalar == "\u{1B}" else {
          let isBlock = (0x2580...0x259F).contains(scalar.value)
          let style: Row.Style =
            isInverted
            ? .picture(foreground: background, background: foreground)
            : .picture(foreground: foreground, background: background)
          spans.append(Row.Span(text: isBlock ? String(scalar) : " ", style: style))
          continue
        }
        let parameters = rest.dropFirst().prefix { $0.value < 0x40 }
        rest = rest[parameters.endIndex...]
        guard rest.popFirst() == "m" else { continue }
        var codes = Substring(parameters).split(separator: ";").map { Int32(UInt8($0) ?? 0) }[...]
        while let code = codes.popFirst() {
          if code == 0 { (foreground, background, isInverted) = (-1, -1, false) }
          if code == 7 { isInverted = true }
          guard code == 38 || code == 48, codes.popFirst() == 5, let colour = codes.popFirst() else { continue }
          if code == 38 { foreground = colour } else { background = colour }
        }
      }
      return Row(spans)
    }
    return rows.filter { !$0.spans.isEmpty }
  }

  /// `chafa` would also take a drawing that names other files, whatever its ending.
  private static func isImage(_ path: String) -> Bool {
    var status = stat()
    guard stat(path, &status) == 0, status.st_mode & S_IFMT == S_IFREG, status.st_size <= mostBytes,
      case let file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), file >= 0
    else { return false }
    defer { close(file) }
    return (try? Files.readSome(from: file, upTo: 16)).flatMap(CardImages.ending) != nil
  }
}
