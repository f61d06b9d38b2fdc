import ChatStore
import EarshotCore
import TestSupport
import Testing

struct PeerQueryTests {
  private let peers: [NamedPeer] = [
    NamedPeer(id: peerID("11"), name: "bob", isContact: true),
    NamedPeer(id: peerID("22"), name: "Bob", isContact: false),
    NamedPeer(id: peerID("33"), name: "Zo\u{EB}", isContact: false),
    NamedPeer(id: peerID("44"), name: "eve", isContact: false),
    NamedPeer(id: peerID("45"), name: "eve", isContact: false),
    NamedPeer(id: peerID("66"), name: "bob@11", isContact: false),
    NamedPeer(id: peerID("77"), name: peerID("11").description, isContact: false),
  ]

  @Test(arguments: [
    ("BOB", "11"), ("bob@2", "22"), ("ZOE\u{308}", "33"), ("3", "33"), ("eve@45", "45"), ("bob@11", "11"),
    (peerID("11").description, "11"),
  ])
  func findsThePeer(typed: String, id: String) throws {
    #expect(try PeerQuery(typed).resolve(among: peers).id == peerID(id))
  }

  @Test(arguments: ["bob ", "b\u{200D}ob", "\u{A0}BOB\u{FE0F}", "b\u{43E}b", "ВОВ", "βοβ", "ｂｏｂ", "𝖻𝗈𝖻"])
  func whatLooksTheSameMakesNoNameOfItsOwn(name: String) {
    #expect(NamedPeer(id: peerID("88"), name: name, isContact: false).label(among: peers).hasSuffix("@88000000"))
  }

  @Test func greekCapitalsPassForOtherLettersThanTheirSmallForms() { #expect("ΗΑΝΥ".appearance == "Hany".appearance) }

  @Test(arguments: [("e", false), ("ed", false), ("eda", false), ("edaf", true), ("edaf0", true)])
  func aShortWordWithNoDigitIsOnlyAName(typed: String, isID: Bool) throws {
    let other = NamedPeer(id: peerID("edaf"), name: "mallory", isContact: true)
    #expect(try PeerQuery(typed).match(among: [other]) == (isID ? other : nil))
  }

  @Test(arguments: ["eve", "4", "eve@4"])
  func aTieIsRefusedWithTheChoices(typed: String) {
    let error = thrown(EarshotError.self) { try PeerQuery(typed).match(among: peers) }
    #expect(error?.message.hasSuffix("eve@44000000, eve@45000000") == true)
  }

  @Test(arguments: ["", "bo", "bob@", "bob@9"])
  func anythingElseIsWrongUsage(typed: String) {
    let error = thrown(EarshotError.self) { try PeerQuery(typed).resolve(among: peers) }
    #expect(error?.code == .invalidArgument)
  }
}
