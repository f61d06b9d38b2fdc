import ChatModel
import EarshotCore
import EarshotLinux
import Glibc

/// One line on a terminal's standard error that is drawn again as files move. Elsewhere it draws nothing.
struct ProgressLine {
  /// The speed is the mean over about this long.
  private static let memory: Duration = .seconds(5)

  private var samples: [(time: Instant, bytes: Int)] = []
  private var isDrawn: Bool = false

  mutating func show(_ batch: FileBatch) {
    var size = winsize()
    guard ioctl(2, UInt(TIOCGWINSZ), &size) == 0 else { return }
    let text = text(for: batch, now: Reactor.shared.now, width: size.ws_col > 0 ? Int(size.ws_col) - 1 : 79)
    Console.note("\r\(text)\u{1B}[K", terminator: "")
    isDrawn = true
  }

  func erase() { if isDrawn { Console.note("\r\u{1B}[K", terminator: "") } }

  mutating func text(for batch: FileBatch, now: Instant, width: Int) -> String {
    guard let file = batch.current else { return "" }
    guard file.status == .moving else {
      samples = []
      return Cells.clipped("\(file.name.printable): \(batch.obstacle)", to: width)
    }
    let (done, total) = (batch.doneBytes, max(batch.totalBytes, 1))
    samples.append((now, done))
    while samples.count > 2, now - samples[1].time > Self.memory { samples.removeFirst() }
    let span = (now - samples[0].time) / .seconds(1)
    let speed = span > 0.2 ? Double(done - samples[0].bytes) / span : 0
    let pace = speed > 0 ? "  \(Quantity.bytes(Int(speed)))/s  \(Format.span(Double(total - done) / speed)) left" : ""
    let fraction = Double(done) / Double(total)
    let figures = " \(Int(fraction * 100))% of \(Quantity.bytes(batch.totalBytes))\(pace)"
    // The bar's width does not follow the figures, or it would jitter.
    let name = Cells.clipped(file.name.printable, to: max(width / 4, 8))
    let bar = Format.bar(fraction, width: min(max(width - Cells.width(of: name) - 42, 0), 42))
    return Cells.clipped("\(name) \(bar)\(figures)", to: width)
  }
}
