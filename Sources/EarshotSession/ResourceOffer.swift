import EarshotCore

/// A file or folder that a peer would like to send. Nothing moves until it is saved.
public struct ResourceOffer: Sendable {
  /// What both sides know of a resource before it moves.
  package struct Header: Equatable, Sendable {
    package static let idBytes: Int = 64
    package static let nameBytes: Int = 1024
    package static let contextBytes: Int = 8 << 10

    package var id: String
    /// As the sender's file system has it, which need not be UTF-8.
    package var name: [UInt8]
    package var size: Int
    /// Files, folders and links, the top one included.
    package var entryCount: Int
    package var isFolder: Bool
    package var context: [UInt8]

    package init(id: String, name: [UInt8], size: Int, entryCount: Int, isFolder: Bool, context: [UInt8]) {
      (self.id, self.name, self.size) = (id, name, size)
      (self.entryCount, self.isFolder, self.context) = (entryCount, isFolder, context)
    }

    init(decoding bytes: [UInt8]) throws(EarshotError) {
      var reader = ByteReader(bytes)
      self.init(
        id: try reader.string(atMost: Self.idBytes), name: try reader.blob(atMost: Self.nameBytes),
        size: try reader.int(),
        entryCount: try reader.int(), isFolder: try reader.bool(), context: try reader.blob(atMost: Self.contextBytes))
    }

    package var encoded: [UInt8] {
      var writer = ByteWriter()
      writer.string(id)
      writer.blob(name)
      writer.int(size)
      writer.int(entryCount)
      writer.bool(isFolder)
      writer.blob(context)
      return writer.bytes
    }
  }

  package var header: Header
  package let stream: ByteStream

  init(header: [UInt8], on stream: ByteStream) throws(EarshotError) {
    (self.header, self.stream) = (try Header(decoding: header), stream)
  }

  /// Who offers it.
  public var peer: Peer { stream.peer }
  /// Chosen by the sender. An offer with the same ID from the same peer resumes where the last one ended.
  public var id: String { header.id }
  /// The bytes of all its files.
  public var size: Int { header.size }
  /// How many files, folders and links it has, itself included.
  public var entryCount: Int { header.entryCount }
  /// Whether it is a folder.
  public var isFolder: Bool { header.isFolder }
  /// Whatever the sender's app sent along.
  public var context: [UInt8] { header.context }

  /// Says no. The sender's call throws `declined`, with `reason` as the message.
  public func decline(reason: String = "the other side declined") { stream.decline(reason: reason) }

  /// Says that it cannot be taken. The sender's call throws `cancelled`, with `reason` as the message.
  public func fail(reason: String) { stream.cancel(reason: reason) }

  /// Waits until the offer has ended, and says why unless it was saved: `cancelled` by either side, or `notConnected`.
  public func ended() async -> EarshotError? {
    do { try await stream.closed() } catch { return EarshotError(wrapping: error, as: .cancelled) }
    return nil
  }
}
