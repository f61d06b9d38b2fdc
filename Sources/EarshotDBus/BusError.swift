import EarshotCore

/// An error reply, or a local failure under one of D-Bus's standard names.
package struct BusError: Error, Hashable, CustomStringConvertible {
  package static let accessDenied: String = "org.freedesktop.DBus.Error.AccessDenied"
  package static let disconnected: String = "org.freedesktop.DBus.Error.Disconnected"
  package static let invalidArguments: String = "org.freedesktop.DBus.Error.InvalidArgs"
  package static let noReply: String = "org.freedesktop.DBus.Error.NoReply"
  package static let unknownMethod: String = "org.freedesktop.DBus.Error.UnknownMethod"
  package static let unknownObject: String = "org.freedesktop.DBus.Error.UnknownObject"

  package let name: String
  /// Another program's text: make it printable before showing it.
  package let message: String

  package init(_ name: String, _ message: String) {
    self.name = name
    self.message = message
  }

  package var description: String { (message.isEmpty ? name : message).printable }

  static func invalid(_ what: String) -> BusError { BusError(invalidArguments, "D-Bus cannot carry \(what)") }
}
