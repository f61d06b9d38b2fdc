import CBluetooth
import EarshotLinux
import Glibc

/// What only the kernel can tell about why Bluetooth does not work.
struct KernelFacts: Equatable {
  struct Block: Equatable {
    /// The adapter's name, or that of a laptop's own switch.
    let name: String
    /// By a switch or the firmware, so that no command lifts it.
    let isHard: Bool
  }

  var hasBluetooth: Bool = true
  var blocks: [Block] = []

  static func read() -> KernelFacts {
    KernelFacts(hasBluetooth: canOpenSocket(), blocks: blocks(under: "/sys/class/rfkill"))
  }

  /// BlueZ reports rfkill only from version 5.73.
  static func blocks(under folder: String) -> [Block] {
    ((try? Files.list(folder)) ?? []).sorted().compactMap { entry in
      func value(_ name: String) -> String {
        let bytes = (try? Files.read("\(folder)/\(entry)/\(name)")) ?? []
        return String(decoding: bytes.prefix { $0 != UInt8(ascii: "\n") }, as: UTF8.self)
      }
      guard value("type") == "bluetooth", value("hard") == "1" || value("soft") == "1" else { return nil }
      return Block(name: value("name"), isHard: value("hard") == "1")
    }
  }

  private static func canOpenSocket() -> Bool {
    do {
      close(try Sockets.open(family: AF_BLUETOOTH, type: SOCK_RAW, protocol: BTPROTO_HCI))
      return true
    } catch {
      return error.number != EAFNOSUPPORT
    }
  }
}
