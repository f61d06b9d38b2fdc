/// Values that fall due at given times, earliest first and otherwise in the order of insertion.
package struct TimerQueue<Value> {
  package struct Key: Comparable, Sendable {
    let deadline: Instant
    let serial: UInt64

    package static func < (left: Key, right: Key) -> Bool {
      (left.deadline, left.serial) < (right.deadline, right.serial)
    }
  }

  /// Latest first, so that the next one due is cheap to remove.
  private var entries: [(key: Key, value: Value)] = []
  private var lastSerial: UInt64 = 0

  package init() {}

  package var nextDeadline: Instant? { entries.last?.key.deadline }

  @discardableResult
  package mutating func insert(_ value: Value, at deadline: Instant) -> Key {
    lastSerial += 1
    let key = Key(deadline: deadline, serial: lastSerial)
    entries.insert((key, value), at: position(of: key))
    return key
  }

  @discardableResult
  package mutating func remove(_ key: Key) -> Value? {
    let index = position(of: key)
    return index < entries.count && entries[index].key == key ? entries.remove(at: index).value : nil
  }

  package mutating func popDue(at now: Instant) -> Value? {
    guard let deadline = nextDeadline, deadline <= now else { return nil }
    return entries.removeLast().value
  }

  private func position(of key: Key) -> Int {
    var range = entries.indices
    while !range.isEmpty {
      let middle = range.lowerBound + range.count / 2
      range = key < entries[middle].key ? middle + 1..<range.upperBound : range.lowerBound..<middle
    }
    return range.lowerBound
  }
}
