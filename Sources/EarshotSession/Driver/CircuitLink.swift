import EarshotCore
import EarshotTransport

/// The end of a circuit through relays, as a link on which TLS runs as on any other.
final class CircuitLink: Link, @unchecked Sendable {
  let details: LinkDetails = LinkDetails(address: "")
  /// Touched only under the driver's lock.
  private let leg: CircuitLeg
  private let driver: Driver

  init(_ leg: CircuitLeg, driver: Driver) { (self.leg, self.driver) = (leg, driver) }

  /// The driver wakes the pump itself, as it is the first to know.
  func start(onReady: @escaping @Sendable () -> Void) {}

  func read(into buffer: UnsafeMutableRawBufferPointer) throws(EarshotError) -> Int {
    let bytes = try driver.perform { state throws(EarshotError) in
      try state.engine.read(atMost: buffer.count, from: leg)
    }
    bytes.withUnsafeBytes(buffer.copyMemory)
    return bytes.count
  }

  func write(_ bytes: UnsafeRawBufferPointer) throws(EarshotError) -> Int {
    let copy = Array(bytes)[...]
    return try driver.perform { state throws(EarshotError) in try state.engine.write(copy, to: leg) }
  }

  func close() { driver.perform { $0.engine.close(leg, discarding: false) } }
  func abort() { driver.perform { $0.engine.close(leg, discarding: true) } }
}
