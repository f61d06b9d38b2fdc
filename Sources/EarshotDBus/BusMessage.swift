import CDBus

/// A method call or a signal: whom it concerns, and its arguments.
package struct BusMessage: Sendable {
  /// The destination of what is sent, and the sender's unique name in what is received. Nil in a broadcast.
  package var peer: String?
  package var path: String
  package var interface: String
  package var member: String
  package var arguments: [BusValue]

  package init(peer: String?, path: String, interface: String, member: String, arguments: [BusValue] = []) {
    self.peer = peer
    self.path = path
    self.interface = interface
    self.member = member
    self.arguments = arguments
  }

  /// A call of one of the bus's own methods.
  package static func toBus(_ member: String, _ arguments: BusValue...) -> BusMessage {
    BusMessage(peer: busName, path: "/org/freedesktop/DBus", interface: busName, member: member, arguments: arguments)
  }

  /// The name and interface of the bus itself.
  package static let busName: String = "org.freedesktop.DBus"
  package static let propertiesInterface: String = "org.freedesktop.DBus.Properties"

  /// Matches the signal that a daemon has taken this name, or has gone.
  package static func rule(forOwnerOf name: String) -> String {
    "type='signal',sender='\(busName)',member='NameOwnerChanged',arg0='\(name)'"
  }

  package func isChange(ofOwnerOf name: String) -> Bool {
    peer == Self.busName && member == "NameOwnerChanged" && self[0]?.asString == name
  }

  /// Nil past the last argument.
  package subscript(index: Int) -> BusValue? { arguments.indices.contains(index) ? arguments[index] : nil }
}

/// Owns one of libdbus's messages. libdbus aborts on a bad name, so each is checked first.
final class RawMessage {
  let pointer: OpaquePointer

  init(owning pointer: OpaquePointer) { self.pointer = pointer }

  convenience init(call message: BusMessage) throws(BusError) {
    try Self.validate(message)
    try self.init(
      created: dbus_message_new_method_call(nil, message.path, message.interface, message.member),
      destination: message.peer, message.arguments)
  }

  convenience init(signal message: BusMessage) throws(BusError) {
    try Self.validate(message)
    try self.init(
      created: dbus_message_new_signal(message.path, message.interface, message.member),
      destination: message.peer, message.arguments)
  }

  convenience init(replyTo call: RawMessage, with result: BusReply) throws(BusError) {
    switch result {
    case .success(let values):
      try self.init(created: dbus_message_new_method_return(call.pointer), destination: nil, values)
    case .failure(let error):
      try check(error.name, as: "error name", with: dbus_validate_error_name)
      let created = dbus_message_new_error(call.pointer, error.name, nil)
      try self.init(created: created, destination: nil, [.string(error.message)])
    }
  }

  private convenience init(created: OpaquePointer?, destination: String?, _ arguments: [BusValue]) throws(BusError) {
    guard let created else { throw .invalid("a message without memory for it") }
    self.init(owning: created)
    if let destination { dbus_message_set_destination(created, destination) }
    try ArgumentWriter.append(arguments, to: created)
  }

  deinit { dbus_message_unref(pointer) }

  var type: Int32 { dbus_message_get_type(pointer) }
  var replySerial: UInt32 { dbus_message_get_reply_serial(pointer) }
  var sender: String? { text(dbus_message_get_sender) }
  var wantsReply: Bool { dbus_message_get_no_reply(pointer) == 0 }

  /// For a call or a signal.
  var message: BusMessage {
    BusMessage(
      peer: sender, path: text(dbus_message_get_path) ?? "",
      interface: text(dbus_message_get_interface) ?? "", member: text(dbus_message_get_member) ?? "",
      arguments: ArgumentReader.arguments(of: pointer))
  }

  /// For a return or an error.
  var reply: BusReply {
    let arguments = ArgumentReader.arguments(of: pointer)
    guard type == DBUS_MESSAGE_TYPE_ERROR else { return .success(arguments) }
    return .failure(BusError(text(dbus_message_get_error_name) ?? "", arguments.first?.asString ?? ""))
  }

  private func text(_ field: (OpaquePointer?) -> UnsafePointer<CChar>?) -> String? {
    field(pointer).map { String(cString: $0) }
  }

  private static func validate(_ message: BusMessage) throws(BusError) {
    if let peer = message.peer { try check(peer, as: "bus name", with: dbus_validate_bus_name) }
    try check(message.path, as: "object path", with: dbus_validate_path)
    try check(message.interface, as: "interface", with: dbus_validate_interface)
    try check(message.member, as: "member name", with: dbus_validate_member)
  }
}

/// What a method returned, or why it did not.
package typealias BusReply = Result<[BusValue], BusError>

/// C would see only what comes before a NUL, so that is refused as well.
func check(
  _ text: String, as role: String, with isValid: (UnsafePointer<CChar>?, UnsafeMutablePointer<DBusError>?) -> UInt32
) throws(BusError) {
  guard !text.utf8.contains(0), text.withCString({ isValid($0, nil) }) != 0 else {
    throw .invalid("the \(role) \"\(text.prefix(80))\"")
  }
}
