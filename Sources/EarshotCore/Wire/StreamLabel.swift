/// What a stream is for, as its opener says.
package struct StreamLabel: Equatable, Sendable {
  package enum Purpose: UInt8, Sendable {
    /// The app's own bytes.
    case stream = 0
    /// A file or folder, which `header` describes.
    case resource = 1
  }

  /// Nil for a purpose from a later release.
  package let purpose: Purpose?
  package let name: String
  package let header: [UInt8]

  package init(purpose: Purpose, name: String, header: [UInt8] = []) {
    (self.purpose, self.name, self.header) = (purpose, name, header)
  }

  init(from reader: inout ByteReader) throws(EarshotError) {
    purpose = Purpose(rawValue: try reader.byte())
    name = try reader.string(atMost: Limits.streamNameBytes)
    header = try reader.blob(atMost: Limits.contextBytes)
  }

  func write(to writer: inout ByteWriter) {
    writer.byte(purpose?.rawValue ?? .max)
    writer.string(name)
    writer.blob(header)
  }
}
