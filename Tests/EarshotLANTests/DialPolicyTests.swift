import EarshotCore
import Testing

@testable import EarshotLAN

struct DialPolicyTests {
  let policy = DialPolicy(
    local: [("wlan0", "198.51.100.1"), ("eth0", "203.0.113.1")].compactMap { name, text in
      IPAddress(text).map { LocalAddress(interface: name, ip: $0, prefixLength: 24) }
    }, port: 47474, preferredPort: 5000)

  func allows(_ address: String, from source: AddressSource, linkedOn interfaces: Set<String> = []) -> Bool {
    var demand = DialDemand()
    (demand.source, demand.linkedInterfaces) = (source, interfaces)
    return policy.objection(toDialling: address, demand) == nil
  }

  @Test(arguments: [
    ("198.51.100.2:47474", true, true), ("198.51.100.2:5001", true, true), ("10.1.2.3:47729", true, true),
    ("[fe80::1]:47474", true, true), ("127.0.0.1:47475", true, true), ("198.51.100.2:22", true, false),
    ("127.0.0.1:631", true, false), ("10.1.2.3:47730", true, false), ("198.51.100.1:631", false, false),
    ("192.0.2.1:47474", false, false), ("[2001:db8::1]:47474", false, false), ("198.51.101.2:47474", false, false),
  ])
  func onlyATrustedAddressMayBeAnywhere(address: String, asAdvert: Bool, asHearsay: Bool) {
    #expect(allows(address, from: .trusted))
    #expect(allows(address, from: .advert) == asAdvert)
    #expect(allows(address, from: .hearsay) == asHearsay)
  }

  @Test func aLinkedPeerIsDialledOnlyOnAFurtherNetwork() {
    let allowed = ["198.51.100.2:47474", "203.0.113.2:47474", "10.1.2.3:47474"]
      .filter { allows($0, from: .trusted, linkedOn: ["wlan0"]) }
    #expect(allowed == ["203.0.113.2:47474"])
  }
}
