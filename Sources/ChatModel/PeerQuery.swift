/// A peer as far as naming it goes.
package struct NamedPeer: Hashable, Sendable {
  package let id: PeerID
  package let name: String
  package let isContact: Bool

  package init(id: PeerID, name: String, isContact: Bool) {
    (self.id, self.name, self.isContact) = (id, name, isContact)
  }

  /// The name with enough of the ID to tell namesakes apart.
  package var qualifiedName: String { "\(name.printable)@\(id.description.prefix(8))" }

  /// Safe to print. A contact owns its name against strangers, and nobody owns the one that the screen gives the user.
  package func label(among others: [NamedPeer]) -> String {
    let own = name.appearance
    let isShared = others.contains { $0.id != id && ($0.isContact || !isContact) && $0.name.appearance == own }
    return isShared || own == "you" ? qualifiedName : name.printable
  }

  package static func labels(of peers: [NamedPeer]) -> [PeerID: String] {
    let namesakes = Dictionary(grouping: peers) { $0.name.appearance }
    return Dictionary(peers.map { ($0.id, $0.label(among: namesakes[$0.name.appearance] ?? [])) }) { first, _ in first }
  }
}

/// What a person typed to mean a peer: a name, an ID or a prefix of one, or `name@idprefix`.
package struct PeerQuery: Sendable {
  private let typed: String

  package init(_ typed: String) throws(EarshotError) {
    guard (1...Limits.nameBytes + 1 + 2 * PeerID.byteCount).contains(typed.utf8.count) else {
      throw EarshotError(
        .invalidArgument, "a peer's name has 1 to \(Limits.nameBytes) bytes; `earshot peers` lists who is around")
    }
    self.typed = typed
  }

  /// Nil if nobody matches. A tie throws, with the choices.
  package func match(among peers: [NamedPeer]) throws(EarshotError) -> NamedPeer? {
    let wanted = typed.folded
    // Names such as "b" and "ed" are also hexadecimal, and somebody's ID may well begin so.
    let mayBeID = wanted.utf8.count >= 4 || wanted.contains(where: \.isNumber)
    func isStartOfID(_ peer: NamedPeer) -> Bool { mayBeID && peer.id.description.hasPrefix(wanted) }
    // Anybody can choose any name, so a whole ID comes first, and a contact's name before a stranger's.
    let rules: [(NamedPeer) -> Bool] = [
      { $0.id.description == wanted },
      { $0.isContact && Self.isQualifiedName(wanted, of: $0) },
      { $0.isContact && $0.name.folded == wanted },
      { $0.name.folded == wanted || isStartOfID($0) || Self.isQualifiedName(wanted, of: $0) },
      { $0.name.folded == wanted + Guest.suffix },
    ]
    guard let matches = rules.lazy.map({ peers.filter($0) }).first(where: { !$0.isEmpty }) else { return nil }
    guard matches.count == 1 else {
      let choices = matches.map(\.qualifiedName).sorted().joined(separator: ", ")
      throw EarshotError(.invalidArgument, "\"\(typed.printable)\" is ambiguous; use one of: \(choices)")
    }
    return matches.first
  }

  package func resolve(among peers: [NamedPeer]) throws(EarshotError) -> NamedPeer {
    guard let peer = try match(among: peers) else {
      throw EarshotError(
        .invalidArgument, "nobody is called \"\(typed.printable)\"; `earshot peers` lists who is around")
    }
    return peer
  }

  private static func isQualifiedName(_ text: String, of peer: NamedPeer) -> Bool {
    guard let sign = text.lastIndex(of: "@"), case let prefix = text[sign...].dropFirst(), !prefix.isEmpty else {
      return false
    }
    return text[..<sign] == peer.name.folded && peer.id.description.hasPrefix(prefix)
  }
}
