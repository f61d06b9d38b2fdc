import CDBus

/// Reads the values of a message, whose form libdbus has already checked.
enum ArgumentReader {
  static func arguments(of message: OpaquePointer) -> [BusValue] {
    var iterator = DBusMessageIter()
    return dbus_message_iter_init(message, &iterator) == 0 ? [] : remainingValues(&iterator)
  }

  private static func remainingValues(_ iterator: inout DBusMessageIter) -> [BusValue] {
    var values: [BusValue] = []
    while let value = currentValue(&iterator) {
      values.append(value)
      dbus_message_iter_next(&iterator)
    }
    return values
  }

  /// Nil at the end.
  private static func currentValue(_ iterator: inout DBusMessageIter) -> BusValue? {
    switch Unicode.Scalar(UInt8(truncatingIfNeeded: dbus_message_iter_get_arg_type(&iterator))) {
    case "y": return .byte(basic(&iterator).byt)
    case "b": return .bool(basic(&iterator).bool_val != 0)
    case "n": return .int16(basic(&iterator).i16)
    case "q": return .uint16(basic(&iterator).u16)
    case "i": return .int32(basic(&iterator).i32)
    case "u": return .uint32(basic(&iterator).u32)
    case "x": return .int64(Int64(basic(&iterator).i64))
    case "t": return .uint64(UInt64(basic(&iterator).u64))
    case "d": return .double(basic(&iterator).dbl)
    case "s": return .string(String(cString: basic(&iterator).str))
    case "o": return .objectPath(String(cString: basic(&iterator).str))
    case "g": return .signature(String(cString: basic(&iterator).str))
    case "h":
      // Each read makes a new copy, or gives -1 when the process has no descriptor left.
      let copy = basic(&iterator).fd
      return copy < 0 ? nil : .descriptor(BusDescriptor(owning: copy))
    case "a":
      guard let signature = dbus_message_iter_get_signature(&iterator) else { return nil }
      defer { dbus_free(signature) }
      return .array(of: String(cString: signature + 1), contents(&iterator))
    case "r": return .structure(contents(&iterator))
    case "e":
      let pair = contents(&iterator)
      return pair.count == 2 ? .entry(pair[0], pair[1]) : nil
    case "v": return contents(&iterator).first.map(BusValue.variant)
    default: return nil
    }
  }

  private static func basic(_ iterator: inout DBusMessageIter) -> DBusBasicValue {
    var value = DBusBasicValue()
    dbus_message_iter_get_basic(&iterator, &value)
    return value
  }

  private static func contents(_ iterator: inout DBusMessageIter) -> [BusValue] {
    var inner = DBusMessageIter()
    dbus_message_iter_recurse(&iterator, &inner)
    return remainingValues(&inner)
  }
}
