extension Card {
  package init(decoding bytes: [UInt8]) throws(EarshotError) {
    self.init(caption: "")
    var reader = ByteReader(bytes)
    id = try reader.string()
    revision = try reader.int(atMost: Self.greatestRevision)
    kind = try reader.string()
    caption = try reader.string()
    let pairs = try reader.list(atMost: Self.statePairs) { reader throws(EarshotError) in
      (try reader.string(), try reader.string())
    }
    guard pairs.allSatisfy({ Self.isUsable(key: $0.0) }) else { throw .violation("a card is over its limits") }
    state = Dictionary(pairs) { first, _ in first }
    image = try reader.blob()
    guard id.isHexadecimalID, fault == nil else { throw .violation("a card is over its limits") }
  }

  package var encoded: [UInt8] {
    var writer = ByteWriter()
    writer.string(id)
    writer.int(revision)
    writer.string(kind)
    writer.string(caption)
    writer.list(state.sorted { $0.key < $1.key }) { writer, pair in
      writer.string(pair.key)
      writer.string(pair.value)
    }
    writer.blob(image)
    return writer.bytes
  }
}
