import EarshotCore
import TestSupport
import Testing

@testable import EarshotBluetooth

struct NamingTests {
  @Test func theUUIDIsTheDocumentedOne() throws {
    #expect(ServiceUUID(try ServiceType("contract")).text == "fe7409e9-da34-89ef-8c1c-a9610a46a275")
    #expect(ServiceUUID(try ServiceType("earshot")).text == "2240f394-6f07-8af3-9c94-f334b44da529")
  }

  @Test(arguments: [
    "", "00:00:5E:00:53", "00:00:5E:00:53:01:02", "0:000:5E:00:53:01", "00:00:5E:00:53:0G", "00:00:5E:00:53:é",
    "00:00:00:00:00:00", "FF:FF:FF:FF:FF:FF", "198.51.100.1:47474", "00:00:5E:00:53:01\n",
  ])
  func aBadAddressIsNeitherResolvedNorDialled(text: String) async throws {
    let transport = Bluetooth().rfcomm()
    #expect(try await transport.resolve(text).isEmpty)
    let error = await thrown(EarshotError.self) { try await transport.dial(text) }
    #expect(error?.code == .invalidArgument)
  }

  @Test func aTypedAddressIsPutInUpperCase() async throws {
    #expect(try await Bluetooth().rfcomm().resolve("00:00:5e:00:53:0a") == ["00:00:5E:00:53:0A"])
  }

  @Test func aDevicesPathBelongsToOneAdapter() throws {
    let path = try adapter(1).path(of: address(7))
    #expect(path == "/org/bluez/hci1/dev_00_00_5E_00_00_07")
    #expect(try adapter(1).device(at: path) == address(7))
    #expect(try adapter(10).device(at: path) == nil)
  }
}
