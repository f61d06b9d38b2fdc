import ChatModel

extension Reply {
  func peer() throws(Failure) -> PeerRef {
    guard case .peer(let peer) = self else { throw Failure.unexpectedReply }
    return peer
  }

  func room() throws(Failure) -> RoomSummary {
    guard case .rooms(let rooms) = self, let room = rooms.first else { throw Failure.unexpectedReply }
    return room
  }

  func files() throws(Failure) -> [FileSummary] {
    guard case .files(let files) = self else { throw Failure.unexpectedReply }
    return files
  }

  func overview() throws(Failure) -> Overview {
    guard case .overview(let overview) = self else { throw Failure.unexpectedReply }
    return overview
  }
}

extension Overview {
  /// Whatever can be typed to mean a peer or a room.
  var names: [String] {
    let all = peers.map(\.peer.label) + (rooms.map(\.name) + invitations.compactMap(\.room)).map { "+\($0)" }
    return Set(all + invitations.map(\.from.label)).sorted()
  }
}

extension PeerRef {
  var json: JSON { ["id": id, "name": name] }

  func json(code: String) -> JSON { ["id": id, "name": name, "code": code] }
}

extension LinkSummary {
  var briefJSON: JSON {
    [
      "peer": peer?.name, "peer_id": peer?.id, "kind": kind.name, "state": state, "reason": reason,
      "interface": interface, "through": through?.map { $0?.json ?? ["id": nil, "name": nil] },
    ]
  }
}

extension RoomSummary {
  var json: JSON {
    [
      "id": id, "name": name, "members": members.map(\.name), "member_ids": members.map(\.id),
      "invited": invited.map(\.name), "status": status, "shares_history": sharesHistory,
      "accepts_files": acceptsFiles ?? false,
    ]
  }

  var arrival: String {
    status == "joining"
      ? "Accepted. You are in +\(name) once whoever invited you is in reach."
      : "You are in +\(name), with \(members.dropFirst().map(\.label).joined(separator: ", "))."
        + (sharesHistory == true ? " Those who join later can read all that is written there." : "")
  }
}

extension InvitationSummary {
  var typedName: String {
    guard isGuest != true else { return String(from.label.dropLast(Guest.suffix.count)) }
    return room.map { "+\($0)" } ?? from.label
  }

  var json: JSON {
    [
      "from": from.name, "from_id": from.id, "code": code, "note": note.isEmpty ? nil : note, "room": room,
      "warning": warning, "vouch": vouch, "guest": isGuest ?? false,
    ]
  }

  /// Safe to print.
  var sentence: String {
    let wish = isGuest == true ? "asks from a browser to be let in to" : "invites you to"
    return Format.warning(warning) + "\(from.label) \(wish) \(room.map { "+\($0)" } ?? "chat")"
      + (code.map { ", with code \($0)" } ?? "") + (note.isEmpty ? "." : ": \"\(note.printable)\"")
      + (vouch.map { " \($0)" } ?? "")
  }
}

extension CardSummary {
  var json: JSON {
    [
      "id": card.id, "from": author.name, "from_id": author.id, "room": room, "revision": card.revision,
      "kind": card.kind.isEmpty ? nil : card.kind, "caption": card.caption,
      "state": JSON(card.state.sorted { $0.key < $1.key }.map { ($0, $1) }), "image": imagePath,
    ]
  }

  /// Lines that are safe to print.
  var details: [String] {
    let caption = card.caption.lines.map { "  " + $0.printable }
    if let game = GameCard(card) { return caption + game.picture.framed + [game.footnote] }
    let pairs = card.state.sorted { $0.key < $1.key }.map { "  \($0.printable) = \($1.printable)" }
    return ["Card \(card.id), revision \(card.revision) by \(author.label)", ""] + caption
      + (pairs.isEmpty ? [] : [""] + pairs) + (imagePath.map { ["", "Image: \($0.printable)"] } ?? [])
  }
}

extension Conversation {
  /// Safe to print.
  var title: String { if case .direct(let peer) = self { peer.name.printable } else { address } }
}

extension Game {
  /// What the drawer should know after a revision of its card.
  func advice(after revision: CardSummary) -> String? {
    let isVerdict = revision.card.caption.hasPrefix(Self.wrongVerdict)
    return isVerdict ? "A wrong guess gives you more ink. /draw adds to the picture." : nil
  }
}
