/// The peers that the engine holds state for, and which of them need another look.
final class PeerTable {
  private(set) var records: [PeerID: PeerRecord] = [:]
  var blocked: Set<PeerID> = []

  private let world: World
  private var dirty: [PeerRecord] = []

  init(world: World) { self.world = world }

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
    let record = records[id] ?? PeerRecord(id: id, world: world)
    records[id] = record
    touch(id)
    return record
  }

  var hasDirty: Bool { !dirty.isEmpty }

  func popDirty() -> PeerRecord? {
    let record = dirty.popLast()
    record?.isDirty = false
    return record
  }

  func removeIfUnused(_ record: PeerRecord) {
    if !record.isDirty, !record.isKnown, record.links.all.isEmpty, record.restingOn == nil { records[record.id] = nil }
  }

  /// The stranger to give up for a newcomer, once there are too many: one that does not advertise, or the oldest.
  var surplusStranger: PeerRecord? {
    guard records.count >= Limits.strangers else { return nil }
    let strangers = records.values.filter { !$0.isWanted && !$0.links.all.isEmpty }
    guard strangers.count >= Limits.strangers else { return nil }
    func worth(_ record: PeerRecord) -> (Int, Instant, PeerID) {
      (record.line.profile?.discoveryInfo == nil ? 0 : 1, record.neededUntil, record.id)
    }
    return strangers.min { worth($0) < worth($1) }
  }
}
