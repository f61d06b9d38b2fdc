import EarshotCore
import EarshotTransport

/// The Wi-Fi of a machine that has none.
package struct NoRadio: WiFiRadio {
  package init() {}

  package func survey() -> Result<WiFiRadioState, DirectFault> { .failure(.noAdapter) }
  package func stay(on order: WiFiOrder, onUp: @escaping @Sendable () -> Void) -> DirectFault? { .noAdapter }
}
