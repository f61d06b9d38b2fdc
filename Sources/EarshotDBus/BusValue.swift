import EarshotTransport
import Glibc

/// An argument of a message.
package indirect enum BusValue: Equatable, Sendable {
  case byte(UInt8)
  case bool(Bool)
  case int16(Int16)
  case uint16(UInt16)
  case int32(Int32)
  case uint32(UInt32)
  case int64(Int64)
  case uint64(UInt64)
  case double(Double)
  case string(String)
  case objectPath(String)
  case signature(String)
  case descriptor(BusDescriptor)
  /// The elements' signature is given, as an empty array has one too.
  case array(of: String, [BusValue])
  case structure([BusValue])
  /// An element of a dictionary.
  case entry(BusValue, BusValue)
  case variant(BusValue)

  package static func strings(_ strings: [String]) -> BusValue { .array(of: "s", strings.map(BusValue.string)) }
  package static func bytes(_ bytes: [UInt8]) -> BusValue { .array(of: "y", bytes.map(BusValue.byte)) }

  /// The usual dictionary of named variants, `a{sv}`.
  package static func properties(_ properties: [String: BusValue]) -> BusValue {
    .array(of: "{sv}", properties.sorted { $0.key < $1.key }.map { .entry(.string($0.key), .variant($0.value)) })
  }

  package var typeSignature: String {
    switch self {
    case .byte: "y"
    case .bool: "b"
    case .int16: "n"
    case .uint16: "q"
    case .int32: "i"
    case .uint32: "u"
    case .int64: "x"
    case .uint64: "t"
    case .double: "d"
    case .string: "s"
    case .objectPath: "o"
    case .signature: "g"
    case .descriptor: "h"
    case .array(let element, _): "a\(element)"
    case .structure(let fields): "(\(fields.map(\.typeSignature).joined()))"
    case .entry(let key, let value): "{\(key.typeSignature)\(value.typeSignature)}"
    case .variant: "v"
    }
  }

  /// The value inside any variants. The accessors below look through them too, and give nil for another type.
  package var unwrapped: BusValue { if case .variant(let inner) = self { inner.unwrapped } else { self } }

  package var asBool: Bool? { if case .bool(let value) = unwrapped { value } else { nil } }
  package var asArray: [BusValue]? { if case .array(_, let elements) = unwrapped { elements } else { nil } }
  package var asDescriptor: BusDescriptor? { if case .descriptor(let value) = unwrapped { value } else { nil } }
  package var asStrings: [String]? { asArray?.compactMap(\.asString) }
  package var asBytes: [UInt8]? { asArray?.compactMap { if case .byte(let byte) = $0 { byte } else { nil } } }

  package var asString: String? {
    switch unwrapped {
    case .string(let text), .objectPath(let text), .signature(let text): text
    default: nil
    }
  }

  package var asInteger: Int? {
    switch unwrapped {
    case .byte(let number): Int(number)
    case .int16(let number): Int(number)
    case .uint16(let number): Int(number)
    case .int32(let number): Int(number)
    case .uint32(let number): Int(exactly: number)
    case .int64(let number): Int(exactly: number)
    case .uint64(let number): Int(exactly: number)
    default: nil
    }
  }

  /// The entries that have text for a key.
  package var asDictionary: [String: BusValue]? {
    asArray?.reduce(into: [:]) { result, element in
      if case .entry(let key, let value) = element, let name = key.asString { result[name] = value.unwrapped }
    }
  }
}

/// A file descriptor in a message. It is closed with the message, unless somebody takes it.
package final class BusDescriptor: Equatable, Sendable {
  private let number: Locked<Int32?>

  package init(owning number: Int32) { self.number = Locked(number) }

  deinit { if let number = take() { close(number) } }

  package static func == (left: BusDescriptor, right: BusDescriptor) -> Bool { left === right }

  /// The caller owns the result. Nil the second time.
  package func take() -> Int32? { number.withLock { $0.take() } }

  func borrow<Result>(_ body: (Int32) -> Result) -> Result? { number.withLock { $0.map(body) } }
}
