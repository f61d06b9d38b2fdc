import EarshotCore

/// One end of a link through relays. In place of TLS, each end first sends its key.
final class SimulatedCircuit {
  private let id: LinkID
  private let leg: CircuitLeg
  private let engine: Engine
  private var unsent: ArraySlice<UInt8>
  private var heardKey: [UInt8] = []
  /// As in TLS, the caller names itself only once it has seen who answers.
  private var holdsKey: Bool

  init(_ id: LinkID, _ leg: CircuitLeg, wasDialled: Bool, of node: SimulatedNode) {
    (self.id, self.leg, engine, unsent, holdsKey) = (id, leg, node.engine, node.key.bytes[...], wasDialled)
  }

  /// Returns the far end's key at the moment that it is learnt.
  func pump() -> PeerID? {
    var learnt: PeerID?
    do {
      while case var bytes = try engine.read(atMost: 1 << 16, from: leg), !bytes.isEmpty {
        if heardKey.count < 32 {
          let part = bytes.prefix(32 - heardKey.count)
          heardKey += part
          bytes.removeFirst(part.count)
          guard heardKey.count == 32 else { continue }
          let key = PeerKey(bytes: heardKey, id: PeerID(digest: SeededRandom.hash(heardKey)))
          (learnt, holdsKey) = (key.id, false)
          engine.linkSecured(id, key: key)
        }
        if !bytes.isEmpty { engine.receive(Array(bytes), on: id) }
      }
      guard !holdsKey else { return nil }
      while true {
        if unsent.isEmpty {
          var output = ByteWriter()
          engine.pollOutput(for: id, into: &output)
          unsent = output.bytes[...]
        }
        guard !unsent.isEmpty, case let count = try engine.write(unsent, to: leg), count > 0 else { return learnt }
        unsent.removeFirst(count)
      }
    } catch {
      engine.linkEnded(id, error)
      return learnt
    }
  }

  func close(saying closeFrame: [UInt8]) {
    if !holdsKey { _ = try? engine.write(unsent + closeFrame, to: leg) }
    engine.close(leg, discarding: closeFrame.isEmpty)
  }
}
