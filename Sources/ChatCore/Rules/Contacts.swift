/// Ends and renames contacts, and blocks peers.
struct Contacts {
  let tx: Transaction

  func leave(_ peer: StoredPeer) throws -> Reply { .left(try tx.directory.ref(peer.id), undelivered: try end(peer.id)) }

  /// Returns how many queued messages have failed.
  @discardableResult
  func end(_ id: PeerID) throws -> Int {
    guard let contact = try tx.directory.contact(id) else { return 0 }
    try tx.peers.endContact(contact)
    return try tx.outbox.failAll(for: contact, in: .direct(contact), reason: .chatEnded)
  }

  func noteDisconnection(of id: PeerID, _ reason: DisconnectReason) throws {
    guard let contact = try tx.directory.contact(id), case let name = try tx.label(id) else { return }
    switch reason {
    case .left, .withdrawn:
      if reason == .withdrawn { tx.notice("\(name) did not confirm the invitation, so you are not contacts.") }
      try tx.noteDeparture(of: contact, from: nil)
      let undelivered = try end(id)
      if undelivered > 0 { tx.notice("Messages that \(name) left without receiving: \(undelivered).") }
    case .stopped: tx.notice("\(name) has stopped Earshot; messages wait until it runs again.")
    case .lost: tx.notice("\(name) is out of reach; messages wait until they are back.")
    case .protocolViolation: tx.notice("\(name) broke the protocol, so the connection starts afresh.")
    case .restarted: break
    }
  }

  func rename(_ typed: String, to newName: String) throws -> PeerRef {
    let peer = try tx.directory.resolveStored(typed)
    guard try tx.directory.guest(peer.id) == nil else { throw Failure(.usage, "a guest keeps the name that they gave") }
    let name = newName.trimmed
    guard (try? DisplayName(name)) != nil, name.printable == name, !name.hasPrefix("+") else {
      throw Failure(.usage, "a name has 1 to \(Limits.nameBytes) bytes, no control characters and no leading +")
    }
    guard try !tx.directory.isTakenByContact(name, otherThan: peer.id) else {
      throw Failure(.usage, "another contact is called \(name); choose a different name")
    }
    try tx.peers.rename(peer, to: name)
    return try tx.directory.ref(peer.id)
  }

  /// The peer is not told, beyond being refused.
  func block(_ typed: String) throws -> PeerRef {
    let named = try PeerQuery(typed).match(among: tx.directory.everyone) ?? tx.directory.resolveStored(typed).named
    let peer = try tx.peers.add(named.id, name: named.name)
    try tx.peers.endContact(peer)
    try tx.peers.setBlocked(true, peer)
    try tx.outbox.failAll(for: peer, in: nil, reason: .blocked)
    return try tx.directory.ref(named.id)
  }

  func unblock(_ typed: String) throws -> PeerRef {
    let directory = try tx.directory
    guard
      let peer = try PeerQuery(typed).match(among: directory.blocked.map(\.named)).flatMap({ directory.stored($0.id) })
    else { throw Failure(.usage, "nobody called \"\(typed)\" is blocked; `earshot block` lists who is") }
    try tx.peers.setBlocked(false, peer)
    return directory.ref(peer.id)
  }
}
