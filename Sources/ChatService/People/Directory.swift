import ChatControl
import ChatStore
import Earshot

/// Who is who: stored peers under their pinned names, and strangers under the names that they give.
@MainActor
final class Directory {
  private let node: Node
  private let table: PeerTable
  private var peers: [PeerID: StoredPeer] = [:]
  private var storedRefs: [PeerID: PeerRef] = [:]

  init(node: Node, database: Database) throws {
    self.node = node
    table = PeerTable(database)
    try reload()
  }

  /// Call this after committing a change of contacts.
  func reload() throws {
    peers = Dictionary(try table.all().map { ($0.id, $0) }) { first, _ in first }
    let rivals = contacts.map(\.named)
    storedRefs = peers.mapValues { Self.ref($0.named, among: rivals) }
  }

  var own: PeerRef { PeerRef(id: node.id.description, name: node.name.text, label: node.name.description) }

  var contacts: [StoredPeer] { peers.values.filter(\.isContact) }

  /// A contact, or somebody who once was.
  func stored(_ id: PeerID) -> StoredPeer? { peers[id] }

  func contact(_ id: PeerID) -> StoredPeer? { peers[id].flatMap { $0.isContact ? $0 : nil } }

  func state(of id: PeerID) -> PeerState { node.peers.first { $0.id == id }?.state ?? .away }

  /// Contacts, and strangers who are around.
  var everyone: [NamedPeer] {
    let strangers = node.peers.filter { contact($0.id) == nil && $0.state != .away }
    return contacts.map(\.named) + strangers.map { named($0.id, calling: $0.name) }
  }

  func resolve(_ typed: String) throws -> NamedPeer { try PeerQuery(typed).resolve(among: everyone) }

  func resolveContact(_ typed: String) throws -> StoredPeer {
    if let contact = PeerID(typed).flatMap(contact) { return contact }
    let query = try PeerQuery(typed)
    let peer = try query.match(among: everyone) ?? query.resolve(among: peers.values.map(\.named))
    guard let contact = contact(peer.id) else {
      throw Failure(
        .usage, "\(ref(peer.id, calling: try? DisplayName(peer.name)).label) is not a contact; invite them first")
    }
    return contact
  }

  func isTakenByContact(_ name: String, otherThan id: PeerID) -> Bool {
    contacts.contains { $0.id != id && $0.name.folded == name.folded }
  }

  /// `name` is what the peer calls itself just now, which counts only for a stranger.
  func ref(_ id: PeerID, calling name: DisplayName? = nil) -> PeerRef {
    if let ref = storedRefs[id], name == nil || contact(id) != nil { return ref }
    return Self.ref(named(id, calling: name ?? node.peers.first { $0.id == id }?.name), among: everyone)
  }

  func summary(of report: PeerReport) -> PeerSummary {
    PeerSummary(
      peer: ref(report.id, calling: report.name), state: report.state.rawValue, isContact: contact(report.id) != nil,
      via: report.via.map(KindRef.init))
  }

  private func named(_ id: PeerID, calling name: DisplayName?) -> NamedPeer {
    contact(id)?.named
      ?? NamedPeer(id: id, name: name?.text ?? peers[id]?.name ?? String(id.description.prefix(8)), isContact: false)
  }

  private static func ref(_ peer: NamedPeer, among others: [NamedPeer]) -> PeerRef {
    let name = peer.name.folded
    let isShared = others.contains { $0.id != peer.id && ($0.isContact || !peer.isContact) && $0.name.folded == name }
    return PeerRef(id: peer.id.description, name: peer.name, label: isShared ? peer.qualifiedName : peer.name.printable)
  }
}

extension KindRef {
  init(_ kind: LinkKind) { self.init(name: kind.name, title: kind.title) }
}
