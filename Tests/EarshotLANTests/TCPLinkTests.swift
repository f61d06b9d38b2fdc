import EarshotCore
import EarshotLinux
import EarshotTransport
import Glibc
import Testing

@testable import EarshotLAN

@Suite struct TCPLinkTests {
  @Test(arguments: [("wlan0", "wlan0 lost the address 198.51.100.1"), ("eth0", "wlan0 went down")])
  func aLinkEndsWithItsAddressAndSaysWhy(remaining: String, reason: String) throws {
    var pair: [Int32] = [0, 0]
    try #require(socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue), 0, &pair) == 0)
    defer { close(pair[1]) }
    let origin = LocalAddress(interface: "wlan0", ip: try #require(IPAddress("198.51.100.1")))
    let other = LocalAddress(interface: remaining, ip: try #require(IPAddress("203.0.113.1")))
    let link = TCPLink(SocketLink(owning: pair[0], details: LinkDetails(address: "far", interface: nil)), from: origin)
    func read() throws -> Int {
      try withUnsafeTemporaryAllocation(byteCount: 1, alignment: 1) { try link.read(into: $0) }
    }
    link.endUnlessCarried(by: [other, origin])
    #expect(try read() == 0)
    link.endUnlessCarried(by: [other])
    #expect(throws: EarshotError(.closed, reason)) { try read() }
  }
}
