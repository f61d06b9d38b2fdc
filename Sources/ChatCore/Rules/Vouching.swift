extension Transaction {
  /// For a roommate, a sentence on whose word its key rests; nil for anybody else. Safe to print.
  func vouch(for id: PeerID) throws -> String? {
    let directory = try directory
    guard let peer = directory.stored(id), let room = directory.room(sharedWith: id) else { return nil }
    let inviter = try rooms.member(peer, of: room).inviter
    let informant = try database.memberNotes.notes(on: peer, in: room)?.informant
    let others = [informant, inviter == informant || inviter == shared.ownID ? nil : inviter].compactMap(\.self)
    guard others.allSatisfy({ directory.authority(of: room).removals[$0] == nil }) else { return nil }
    let basis =
      if informant == nil, inviter == shared.ownID {
        "to which you invited them"
      } else if informant == nil, room.inviter == id { "to which they invited you" } else if others.isEmpty {
        "on the word of its members"
      } else { "on the word of \(others.map { directory.ref($0).label }.joined(separator: " and "))" }
    return "It need not be compared: you know this key from +\(room.name), \(basis)."
  }
}
