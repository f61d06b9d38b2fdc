/// Tells others that the user is writing, and remembers who else is. None of it is stored.
package struct Typing {
  /// Outlasts one renewal that comes late.
  private static let lifetime: Duration = Typist.renewal * 2 + .seconds(1)

  private var typists: [PeerID: (room: RoomID?, until: Instant)] = [:]

  package func summaries(in directory: Directory, at now: Instant) -> [Typist] {
    typists.filter { $0.value.until > now }.sorted { $0.key < $1.key }.map { peer, typist in
      Typist(peer: directory.ref(peer), chat: directory.room(typist.room).map { "+\($0.name)" } ?? peer.description)
    }
  }

  func send(_ isTyping: Bool, in name: String, _ tx: Transaction) throws {
    guard tx.shared.settings.sharesTyping, case let directory = try tx.directory,
      let audience = try? directory.audience(name)
    else { return }
    let room = audience.conversation.room?.id
    // It would be stale after an outage, and in a room it is not worth the relays' time.
    for peer in audience.recipients.map(\.id)
    where room == nil ? directory.state(of: peer) == .connected : directory.isNeighbour(peer) {
      tx.tellSender(.answer(.typing(room, isTyping: isTyping), to: peer))
    }
  }

  mutating func note(_ batch: [Incoming], in tx: Transaction) throws {
    var hasChanged = false
    for incoming in batch {
      if case .typing(let room, isTyping: true) = incoming.record {
        guard tx.shared.settings.sharesTyping, try tx.directory.isPartner(incoming.sender, in: room) else { continue }
        let before = typists.updateValue((room, tx.now.instant + Self.lifetime), forKey: incoming.sender)
        if before.map({ $0.room != room || $0.until <= tx.now.instant }) != false { hasChanged = true }
      } else if !typists.isEmpty, incoming.record.endsTyping, typists.removeValue(forKey: incoming.sender) != nil {
        hasChanged = true
      }
    }
    if hasChanged { tx.emit(.changed) }
  }
}

extension Record {
  fileprivate var endsTyping: Bool { if case .typing = self { true } else { wantsAnswer } }
}
