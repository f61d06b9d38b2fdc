import EarshotCore

/// Puts this machine's Wi-Fi on a direct network, and back. It is asked one thing at a time.
package protocol WiFiRadio: Sendable {
  /// Changes nothing.
  func survey() async -> Result<WiFiRadioState, DirectFault>

  /// Starts or joins the network, and stays there until the task is cancelled or the network fails, which it tells.
  /// By the time it returns, the radio is on its way back to where it was.
  func stay(on order: WiFiOrder, onUp: @escaping @Sendable () -> Void) async -> DirectFault?
}
