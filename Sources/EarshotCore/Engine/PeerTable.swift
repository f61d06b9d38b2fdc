/// The peers that the engine holds state for, and which of them need another look.
final class PeerTable {
  private(set) var records: [PeerID: PeerRecord] = [:]
  var blocked: Set<PeerID> = []

  private let node: LocalNode
  private var dirty: [PeerRecord] = []

  init(node: LocalNode) { self.node = node }

  /// In a fixed order, so that a simulation repeats exactly.
  var sorted: [PeerRecord] { records.values.sorted { $0.id < $1.id } }

  /// The record, if there is one, marked for another look.
  @discardableResult
  func touch(_ id: PeerID) -> PeerRecord? {
    guard let record = records[id] else { return nil }
    if !record.isDirty {
      record.isDirty = true
      dirty.append(record)
    }
    return record
  }

  func touchOrCreate(_ id: PeerID) -> PeerRecord {
    let record = records[id] ?? PeerRecord(id: id, node: node)
    records[id] = record
    touch(id)
    return record
  }

  func member(at route: RouteID) -> PeerID? {
    records.values.filter { !$0.isStranger && $0.connection.addresses.contains { RelayAddress($0)?.route == route } }
      .map(\.id).min()
  }

  var hasDirty: Bool { !dirty.isEmpty }

  func popDirty() -> PeerRecord? {
    let record = dirty.popLast()
    record?.isDirty = false
    return record
  }

  func removeIfUnused(_ record: PeerRecord) {
    if !record.isDirty, !record.isKnown, record.links.all.isEmpty, record.idleOn == nil { records[record.id] = nil }
  }

  private var linkedStrangers: [PeerRecord] { records.values.filter { $0.isStranger && !$0.links.all.isEmpty } }

  /// The stranger that makes us hold most, once all of them together make us hold too much.
  var largestStranger: PeerRecord? {
    let holdings = linkedStrangers.map { (record: $0, bytes: $0.heldBytes) }
    guard holdings.reduce(0, { $0 + $1.bytes }) > Limits.strangerBytes else { return nil }
    return holdings.max { ($0.bytes, $0.record.id) < ($1.bytes, $1.record.id) }?.record
  }

  /// The stranger to give up for a newcomer, once they have too many links: one that does not advertise, or the oldest.
  var strangerToEvict: PeerRecord? {
    let strangers = linkedStrangers
    guard strangers.reduce(0, { $0 + $1.links.all.count }) >= Limits.strangerLinks else { return nil }
    func worth(_ record: PeerRecord) -> (Int, Instant, PeerID) {
      (record.isWanted ? 2 : record.connection.profile?.discoveryInfo == nil ? 0 : 1, record.neededUntil, record.id)
    }
    return strangers.min { worth($0) < worth($1) }
  }
}
