import ChatControl
import TestSupport
import Testing

@testable import ChatCLI
@testable import EarshotCore

struct CommandLineTests {
  @Test func optionsMayStandAnywhereUntilTwoDashes() throws {
    let invocation = try Invocation(words: ["--profile=x", "send", "bob", "--json", "-5", "--", "--lines"])
    #expect(invocation.operands == ["bob", "-5", "--lines"])
    #expect(invocation.text(.profile) == "x")
    #expect(invocation.has(.json))
  }

  @Test(arguments: [
    ["sned"], ["send"], ["peers", "bob"], ["peers", "--wait"], ["peers", "--lines"], ["stop", "--json=1"],
  ])
  func aWrongCommandLineIsWrongUsage(words: [String]) {
    let failure = thrown(Failure.self) { try Invocation(words: words) }
    #expect(failure?.kind == .usage)
  }

  @Test(arguments: ["--json", "--help", "-h", "--timeout=3", "--no-wait"])
  func anOptionMayStandAroundATextButNotInIt(option: String) throws {
    for words in [["bob", option, "restart", "now"], ["bob", "restart", "now", option]] {
      #expect(try Invocation(words: ["send"] + words).operands == ["bob", "restart", "now"])
    }
    let failure = thrown(Failure.self) { try Invocation(words: ["send", "bob", "restart", option, "now"]) }
    #expect(failure?.kind == .usage && failure?.message.contains("put -- before the text") == true)
  }

  @Test func everyExampleInTheHelpParses() throws {
    for command in Command.all {
      for example in command.examples where example.hasPrefix("earshot ") {
        let unquoted = example.split(separator: "'").enumerated().map { $0 % 2 == 1 ? "quoted" : $1 }.joined()
        let words = unquoted.split(separator: " ").dropFirst().prefix { $0 != "|" }.map(String.init)
        #expect(try Invocation(words: words).command != nil)
      }
    }
  }

  @Test func jsonEscapesWhatSteersATerminal() {
    let json: JSON = ["text": "\"\\\n\u{1B}\u{7F}\u{9B}\u{202E}é", "room": nil]
    #expect(json.jsonText == #"{"text":"\"\\\n\u001b\u007f\u009b\u202eé","room":null}"#)
  }

  @Test func aMessageCannotForgeALineOfItsOwn() {
    let text = Format.message("hi\r\n* bob left\r\u{1B}[2J", from: "eve", at: "10:00")
    #expect(text == "10:00 <eve> hi\n    | * bob left\\r\\u{1b}[2J")
  }

  @Test func aTimestampKeepsEveryMillisecond() {
    for rest in 0..<1000 {
      #expect(
        Format.timestamp(1_798_329_599_000 + Int64(rest)) == "2026-12-26T23:59:59.\(String(1000 + rest).dropFirst())Z")
    }
  }

  @Test func linksShowsEachRadiosSignalInItsOwnUnit() {
    let bob = PeerRef(id: "b0b", name: "bob", label: "bob")
    let links = [("rfcomm", 0), ("rfcomm", -12), ("le", -55), ("tcp", nil)].map { (kind: String, strength: Int?) in
      var report = LinkReport(
        peer: PeerID(digest: [1]), kind: LinkKind(name: kind, title: kind, medium: .wifi, rank: 1), state: .standby,
        cause: .dialling,
        address: "")
      report.signalStrength = strength
      return LinkSummary(report) { _ in bob }
    }
    let table = """
      PEER  LINK    STATE    RTT  SIGNAL   SENT  RECEIVED  WHY
      bob   rfcomm  standby  -    good     0 B   0 B       dialling
            rfcomm  standby  -    -12 dB   0 B   0 B       dialling
            le      standby  -    -55 dBm  0 B   0 B       dialling
            tcp     standby  -    -        0 B   0 B       dialling
      """
    #expect(LinksCommand.text(transports: [], links: links, relayed: [], direct: nil).hasSuffix(table))
  }

  @Test func aLiveViewFitsTheTerminal() {
    #expect(LiveView.rows(of: "one two three\n\n李雷李雷", width: 7, height: 5) == ["one two", "three", "", "李雷李", "雷"])
    #expect(LiveView.rows(of: "a\nb\nc\nd", width: 20, height: 3) == ["a", "b", "(2 more lines)"])
  }

  @Test func numbersAndTimesReadWell() {
    #expect([999, 18_200, 1_234_567].map(Quantity.bytes) == ["999 B", "18 kB", "1.2 MB"])
    #expect(Format.timestamp(86_400_007) == "1970-01-02T00:00:00.007Z")
    #expect(Format.table([["李雷", "a"], ["bob", "b"]]) == "李雷  a\nbob   b")
  }
}
