import ChatGuests
import ChatPlatform

/// One thing to scan, with what is said beside it. Safe to print.
struct Scannable {
  /// Empty if libqrencode is missing.
  let code: [String]
  let words: [String]

  init(_ text: String, words: [String]) {
    code = QRCode(text)?.lines ?? []
    self.words = words + (code.isEmpty ? ["For a QR code, install libqrencode4."] : [])
  }
}

extension GuestLinkSummary {
  /// Safe to print.
  var purpose: String {
    "to \(room.map { "+\($0)" } ?? "a chat with you"), until \(Format.localTime(expires, as: Format.dayAndTime))"
  }

  var json: JSON {
    let network: JSON? = hotspot.map { ["name": $0.name, "password": $0.password] }
    return [
      "url": urls.first, "expires": Format.timestamp(expires), "urls": urls, "room": room, "fingerprint": fingerprint,
      "hotspot": network,
    ]
  }

  /// In the order in which a guest needs them. `answer` says how the host lets one in.
  func steps(answeredBy answer: String) -> [Scannable] {
    let joining = hotspot.map { hotspot in
      Scannable(
        "WIFI:T:WPA;S:\(hotspot.name);P:\(hotspot.password);;",
        words: [
          "First, scan this to join the Wi-Fi \(hotspot.name), whose password is \(hotspot.password).",
          "If the phone warns that it has no Internet, tell it to stay. If this machine has any, by cable say, guests can use it.",
        ] + (hotspot.displaced.map { ["You return to \"\($0.printable)\" when the link ends."] } ?? []))
    }
    let risk =
      fingerprint.map { "Browsers will warn of the certificate. Its SHA-256 fingerprint is \($0)." }
      ?? "This is plain HTTP: others on this network can read along, and take the link. --https encrypts it."
    let start = hotspot == nil ? "Scan this on the same network" : "Then scan this"
    let opening = urls.first.map { url in
      Scannable(
        url,
        words: ["\(start), or open:", url] + urls.dropFirst().flatMap { ["On another of your networks:", $0] } + [
          "It leads \(purpose). Each guest asks to come in, and \(answer) lets them.", risk,
        ]
          + (SelfContainedProgram.open() == nil
            ? ["The page has no copy of Earshot to offer; `make dist` makes one."] : []))
    }
    return [joining, opening].compactMap(\.self)
  }

  /// Safe to print. With colour the code is dark on light whatever the terminal's theme, as scanners expect.
  func text(isColoured: Bool, answeredBy answer: String) -> String {
    steps(answeredBy: answer).map { step in
      (step.code.map { isColoured ? "\u{1B}[97;40m\($0)\u{1B}[0m" : $0 } + step.words).joined(separator: "\n")
    }.joined(separator: "\n\n")
  }
}

extension GuestSummary {
  var json: JSON { peer.json + ["room": room, "state": state.rawValue] }

  /// Safe to print.
  var arrival: String {
    "\(peer.label) is in\(room.map { " +\($0)" } ?? ", and chats with you")."
  }
}
