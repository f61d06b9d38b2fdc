import EarshotCore
import EarshotTransport
import TestSupport
import Testing

@testable import EarshotLAN

@Suite struct AddressTests {
  private let transport: TCPTransport = TCPTransport(discovery: [])

  @Test(arguments: [
    ("198.51.100.2", "198.51.100.2:47474"), ("198.51.100.2:9", "198.51.100.2:9"),
    ("2001:DB8:0::1", "[2001:db8::1]:47474"), ("[2001:db8::1]", "[2001:db8::1]:47474"),
    ("[fe80::1%wlan0]:9", "[fe80::1%wlan0]:9"), ("fe80::1%3", "[fe80::1%3]:47474"),
    ("[2001:db8::1%wlan0]:9", "[2001:db8::1]:9"), ("[::ffff:198.51.100.2]:9", "198.51.100.2:9"),
  ])
  func typedAddressesTakeOneForm(typed: String, expected: String) async throws {
    #expect(try await transport.resolve(typed) == [expected])
  }

  @Test func namesAreLookedUp() async throws {
    #expect(try await transport.resolve("localhost:9").contains("127.0.0.1:9"))
  }

  @Test(arguments: ["00:00:5E:00:53:01", "00:00:5e:00:53:01/22", "", "two words", "a\u{0}b", "\u{1B}[2J"])
  func otherNotationsAreNotOurs(typed: String) async throws {
    #expect(try await transport.resolve(typed).isEmpty)
  }

  @Test(arguments: [
    "host:0", "host:65536", "host:", "host:+1", "198.51.100", "198.51.100.256", "[::1", "[::1]9", "[host]:9",
    "[fe80::1%]:9", "224.0.0.251", "0.0.0.0",
  ])
  func mistakesAreNamed(typed: String) async {
    let error = await thrown(EarshotError.self) { try await transport.resolve(typed) }
    #expect(error?.code == .invalidArgument)
    #expect(error?.message.contains(typed) == true)
  }

  @Test(arguments: [
    "0.0.0.0", "0.1.2.3", "224.0.0.251", "239.1.1.1", "255.255.255.255", "::", "ff02::fb", "::ffff:0:0",
  ])
  func groupAndWildcardAddressesAreNotUnicast(text: String) {
    #expect(IPAddress(text)?.isUnicast == false)
  }

  @Test func realInterfacesAreSharedFirstAndOnlyAFew() throws {
    let local =
      try addresses(("docker0", "172.17.0.1"), ("wlan0", "fe80::1"), ("eth0", "fe80::1"))
      + (1...9).flatMap { try addresses(("wlan0", "2001:db8::\($0)")) } + addresses(("wlan0", "198.51.100.1"))
    let status = TransportStatus(listeningOn: local, port: 9)
    #expect(
      status.addresses == ["198.51.100.1:9", "[2001:db8::1]:9", "[2001:db8::2]:9", "[fe80::1]:9", "172.17.0.1:9"])
    #expect(status.interface == "wlan0" && status.detail == "198.51.100.1:9" && status.reason == nil)
  }

  @Test func withNoNetworkItStaysUpAndSaysSo() throws {
    for local in [[], try addresses(("docker0", "172.17.0.1"))] {
      let status = TransportStatus(listeningOn: local, port: 9)
      #expect(status.state == .up && status.detail == "127.0.0.1:9")
      #expect(status.reason?.hasPrefix("no network") == true)
    }
  }

  @Test(arguments: [
    ("198.51.100.2:9", ["198.51.100.2:9"]), ("198.51.100.1:9", ["127.0.0.1:9"]), ("[fe80::1]:9", ["127.0.0.1:9"]),
    ("[fe80::1%eth0]:9", ["[fe80::1%eth0]:9"]), ("[fe80::9]:9", ["[fe80::9%eth0]:9", "[fe80::9%wlan0]:9"]),
  ])
  func routesDependOnOurOwnAddresses(target: String, expected: [String]) throws {
    let local = try addresses(
      ("wlan0", "198.51.100.1"), ("wlan0", "fe80::1"), ("eth0", "fe80::2"), ("usb0", "192.0.2.1"))
    #expect(try Dialler(local: local).routes(to: #require(Endpoint(target))).map(\.description) == expected)
  }

  private func addresses(_ pairs: (String, String)...) throws -> [LocalAddress] {
    try pairs.map { pair in LocalAddress(interface: pair.0, ip: try #require(IPAddress(pair.1))) }
  }
}
