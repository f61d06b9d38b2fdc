import ChatModel
import ChatPlatform
import EarshotCore
import EarshotLinux
import TestSupport
import Testing

struct SettingsTests {
  private let scratch: Scratch
  private let file: SettingsFile

  init() throws {
    scratch = try Scratch()
    file = SettingsFile(of: scratch.profile)
  }

  private func save(_ bytes: some Sequence<UInt8>) throws {
    try Files.writeAtomically(Array(bytes), to: scratch.profile.settingsPath)
  }

  private func saved() throws -> String {
    String(decoding: try Files.read(scratch.profile.settingsPath) ?? [], as: UTF8.self)
  }

  @Test(arguments: [
    "name = Ada L\nvisible = false\n",
    "\u{FEFF}name = Ada L\r\nvisible = false\r\n",
    "name=Ada L\rvisible=false",
    "  NAME\t=  \"Ada L\"  # me\n\n# hidden\nVisible = No # for now\n",
    "name = 'Ada L'\nvisible = true\nvisible = “off”\n",
    "name\u{A0}=\u{A0}Ada\u{A0}L\u{A0}\nvisible = 0\n",
  ])
  func readsWhatPeopleType(text: String) throws {
    try save(text.utf8)
    #expect(try file.load().name == "Ada L")
    #expect(try !file.load().isVisible)
  }

  @Test func readsUTF16() throws {
    try save("\u{FEFF}name = Zoë\r\n".utf16.flatMap { [UInt8($0 & 255), UInt8($0 >> 8)] })
    #expect(try file.load().name == "Zoë")
  }

  @Test(arguments: [
    "visible", "visibel = no", "visible = maybe", "name = \"Ada", "name =", "port = 65536", "transports = x",
    "adapter = hci", "adapter = wlan0", "adapter = 00:00:5E:00:53", "adapter = 00:00:5E:00:53:0G",
  ])
  func namesTheFaultyLine(line: String) throws {
    try save("# settings\n\(line)\n".utf8)
    let error = thrown(EarshotError.self) { try file.load() }
    #expect(error?.message.contains("config, line 2: ") == true)
  }

  @Test func aChangeKeepsCommentsAndLineEndings() throws {
    try save("# mine\r\nVisible = perhaps  # why\r\n".utf8)
    try file.set(.visible, to: "No")
    try file.set(.transports, to: "LE, tcp")
    #expect(try saved() == "# mine\r\nvisible = false  # why\r\ntransports = tcp,le\r\n")
  }

  @Test func aCommentRightAfterAQuoteStaysAComment() throws {
    try save("name = \"Ada\"# me\n".utf8)
    #expect(try file.set(.name, to: "Bo").name == "Bo")
    #expect(try saved() == "name = Bo # me\n")
  }

  @Test(arguments: ["Ada #1", "#1", "\"Ada\"", "'tis", "a = b", "back\\slash \" #", "“x”", "李雷"])
  func anyNameSurvivesTheFile(name: String) throws {
    try file.set(.name, to: name)
    #expect(try file.load().name == name)
  }

  @Test(arguments: [("Auto", nil), ("HCI01", "hci1"), ("00-00-5e-00-53-0a", "00:00:5E:00:53:0A")])
  func anAdapterHasOneSpelling(typed: String, meant: String?) throws {
    #expect(try file.set(.adapter, to: typed).adapter == meant)
  }

  @Test func aFileThatWouldStayFaultyIsLeftAlone() throws {
    try save("nonsense\n".utf8)
    #expect(throws: EarshotError.self) { try file.set(.visible, to: "no") }
    #expect(try saved() == "nonsense\n")
  }
}
