import CDBus

/// Appends values to a message. It refuses whatever would make libdbus abort, or the bus hang up.
enum ArgumentWriter {
  private static let deepestNesting: Int = 32

  static func append(_ values: [BusValue], to message: OpaquePointer) throws(BusError) {
    try check(values.map(\.typeSignature).joined(), as: "signature", with: dbus_signature_validate)
    var iterator = DBusMessageIter()
    dbus_message_iter_init_append(message, &iterator)
    for value in values { try append(value, to: &iterator, depth: 0) }
  }

  private static func append(_ value: BusValue, to iterator: inout DBusMessageIter, depth: Int) throws(BusError) {
    guard depth <= deepestNesting else { throw .invalid("values nested more than \(deepestNesting) deep") }
    switch value {
    case .byte(let number): try appendBasic(number, as: "y", to: &iterator)
    case .bool(let truth): try appendBasic(dbus_bool_t(truth ? 1 : 0), as: "b", to: &iterator)
    case .int16(let number): try appendBasic(number, as: "n", to: &iterator)
    case .uint16(let number): try appendBasic(number, as: "q", to: &iterator)
    case .int32(let number): try appendBasic(number, as: "i", to: &iterator)
    case .uint32(let number): try appendBasic(number, as: "u", to: &iterator)
    case .int64(let number): try appendBasic(number, as: "x", to: &iterator)
    case .uint64(let number): try appendBasic(number, as: "t", to: &iterator)
    case .double(let number): try appendBasic(number, as: "d", to: &iterator)
    case .string(let text):
      try check(text, as: "text", with: dbus_validate_utf8)
      try appendText(text, as: "s", to: &iterator)
    case .objectPath(let text):
      try check(text, as: "object path", with: dbus_validate_path)
      try appendText(text, as: "o", to: &iterator)
    case .signature(let text):
      try check(text, as: "signature", with: dbus_signature_validate)
      try appendText(text, as: "g", to: &iterator)
    case .descriptor(let descriptor):
      guard descriptor.borrow({ put($0, as: "h", into: &iterator) }) == true else {
        throw .invalid("a descriptor that is not open")
      }
    case .array(let element, let elements):
      try check("a\(element)", as: "array type", with: dbus_signature_validate_single)
      guard elements.allSatisfy({ $0.typeSignature == element }) else { throw .invalid("an array of mixed types") }
      try appendContainer(elements, as: "a", signature: element, to: &iterator, depth: depth)
    case .structure(let fields):
      try appendContainer(fields, as: "r", signature: nil, to: &iterator, depth: depth)
    case .entry(let key, let value):
      try appendContainer([key, value], as: "e", signature: nil, to: &iterator, depth: depth)
    case .variant(let inner):
      try check(inner.typeSignature, as: "variant type", with: dbus_signature_validate_single)
      try appendContainer([inner], as: "v", signature: inner.typeSignature, to: &iterator, depth: depth)
    }
  }

  private static func appendContainer(
    _ contents: [BusValue], as code: Unicode.Scalar, signature: String?, to iterator: inout DBusMessageIter, depth: Int
  ) throws(BusError) {
    var inner = DBusMessageIter()
    guard dbus_message_iter_open_container(&iterator, Int32(code.value), signature, &inner) != 0 else { throw noMemory }
    do {
      for value in contents { try append(value, to: &inner, depth: depth + 1) }
    } catch {
      dbus_message_iter_abandon_container(&iterator, &inner)
      throw error
    }
    guard dbus_message_iter_close_container(&iterator, &inner) != 0 else { throw noMemory }
  }

  private static func appendText(
    _ text: String, as code: Unicode.Scalar, to iterator: inout DBusMessageIter
  ) throws(BusError) {
    guard text.withCString({ put($0, as: code, into: &iterator) }) else { throw noMemory }
  }

  private static func appendBasic(
    _ value: some BitwiseCopyable, as code: Unicode.Scalar, to iterator: inout DBusMessageIter
  ) throws(BusError) {
    guard put(value, as: code, into: &iterator) else { throw noMemory }
  }

  private static func put(
    _ value: some BitwiseCopyable, as code: Unicode.Scalar, into iterator: inout DBusMessageIter
  ) -> Bool {
    withUnsafePointer(to: value) { dbus_message_iter_append_basic(&iterator, Int32(code.value), $0) != 0 }
  }

  private static let noMemory: BusError = .invalid("an argument without memory for it")
}
