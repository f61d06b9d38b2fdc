import EarshotDBus
import EarshotTransport

/// One Bluetooth adapter, and the transports that run on it.
///
/// Transports from one object share its connection to BlueZ and take turns to scan. Nothing touches the system until
/// one of them is started, and nothing is held once the last has stopped.
public final class Bluetooth: Sendable {
  private let radio: Radio

  /// `adapter` is an address or a name such as `hci1`. Without it, the first adapter that is switched on is used.
  public convenience init(adapter: String? = nil) {
    self.init(adapter: adapter, busAddress: Bus.systemAddress)
  }

  init(adapter: String?, busAddress: String) {
    radio = Radio(wanted: adapter, busAddress: busAddress)
  }

  /// A new transport over classic Bluetooth. Its addresses look like `00:00:5E:00:53:01`.
  public func rfcomm() -> any Transport { RFCOMMTransport(radio: radio) }

  /// A new transport over Bluetooth Low Energy. Its addresses look the same, with `/` and a channel number if needed.
  /// While it works, `rfcomm` is dialled only where the speed is worth a pairing prompt.
  public func lowEnergy() -> any Transport { LETransport(radio: radio) }
}
