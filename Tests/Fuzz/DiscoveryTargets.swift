import CAvahi
import EarshotCore

@testable import EarshotBluetooth
@testable import EarshotLAN

extension FuzzTarget {
  private static let sampleID: String = "00112233445566778899aabbccddeeff"

  /// LE adverts, and the names of the files that announce a peer on the same machine.
  static let adverts: FuzzTarget = FuzzTarget(
    "adverts", samples: [[1, 0x80, 1, 2, 3, 4, 5, 6, 7, 8], Array("\(sampleID).47474.1f".utf8)]
  ) { input in
    if let advert = AdvertData(input) {
      precondition(LEAddress.psms.contains(advert.psm) && (input[0] != 1 || advert.bytes == input))
    }
    if let advert = AdvertFolder.Advert(name: String(decoding: input, as: UTF8.self)) { precondition(advert.port != 0) }
  }

  /// Attribute requests, and the answers of a service directory.
  static let bluetoothPackets: FuzzTarget = FuzzTarget(
    "bluetooth-packets", samples: [[0x10, 1, 0, 0xFF, 0xFF, 0, 0x28], [3, 0, 1, 0, 9, 0, 1, 0, 1]]
  ) { input in
    if let answer = EmptyGATTServer.answer(to: input) {
      // Two such servers must not keep each other talking.
      precondition(answer.count <= 5 && EmptyGATTServer.answer(to: answer) == nil)
    }
    precondition(!ServiceSearch.isMatch(input) || input[0] == 3)
  }

  /// The record as it travels, through Avahi's own parser and then ours.
  static let txtRecords: FuzzTarget = FuzzTarget("txt-records", texts: ["\u{3}v=1\u{23}id=\(sampleID)", "\u{2}id"]) {
    input in
    var list: UnsafeMutablePointer<AvahiStringList>?
    guard !input.isEmpty, avahi_string_list_parse(input, input.count, &list) == 0 else { return }
    defer { avahi_string_list_free(list) }
    if let id = AvahiResolver.id(in: list) { precondition(PeerID(id.description) == id) }
  }

  /// What people type, and what peers announce.
  static let addresses: FuzzTarget = FuzzTarget(
    "addresses",
    texts: ["198.51.100.1:47474", "[fe80::1%wlan0]:1", "::ffff:192.0.2.1", "a.local:9", "00:00:5E:00:53:01/129/random"]
  ) { input in
    let text = String(decoding: input, as: UTF8.self)
    do throws(EarshotError) {
      _ = try TypedAddress(text, defaultPort: 1)
    } catch {
      precondition(error.message.printable == error.message)
    }
    if let endpoint = Endpoint(text) { precondition(Endpoint(endpoint.description) == endpoint) }
    if let device = BluetoothAddress(text) { precondition(BluetoothAddress(device.raw) == device) }
    if let address = LEAddress(text, usualPSM: 0x80) {
      precondition(LEAddress(address.text(usualPSM: 0x80), usualPSM: 0x80) == address)
    }
  }
}
