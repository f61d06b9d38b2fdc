import EarshotCore
import EarshotDBus

/// Picks peers out of a classic inquiry. Their advert is the profile's UUID, which a discoverable adapter sends in its
/// answers. For a device that it has been connected to, BlueZ shows an old list instead, so that device must be asked.
struct Inquiry {
  /// A filter by `UUIDs` would crash BlueZ 5.87. With a threshold, any will do, later releases report every answer
  /// rather than only a change in its strength.
  static let filter: [String: BusValue] = ["Transport": .string("bredr"), "RSSI": .int16(-127)]
  /// A machine without the service is asked less often, since it is probably somebody else's.
  private static let answerLifetimes: (yes: Duration, no: Duration) = (.seconds(5), .seconds(30))

  private let uuid: ServiceUUID
  private var answers: [BluetoothAddress: (hasService: Bool, expiry: Instant)] = [:]
  private var questions: Set<BluetoothAddress> = []

  init(uuid: ServiceUUID) { self.uuid = uuid }

  /// Whether the device is a peer, as far as is known.
  mutating func hear(_ device: Device, now: Instant) -> Bool {
    guard !device.isBlocked else { return false }
    guard device.mayHaveStaleServices, device.mayBeComputer else { return device.uuids.contains(uuid.text) }
    let answer = answers[device.address]
    if answer.map({ $0.expiry <= now }) ?? true, questions.count < SightingTable.capacity {
      questions.insert(device.address)
    }
    return answer?.hasService == true
  }

  /// A device to ask whether it has the service.
  mutating func nextQuestion() -> BluetoothAddress? { questions.popFirst() }

  /// Nil stands for no answer. The last one then holds, and the device is soon asked again.
  mutating func noteAnswer(of device: BluetoothAddress, hasService: Bool?, now: Instant) {
    let verdict = hasService ?? (answers[device]?.hasService == true)
    if answers.count >= SightingTable.capacity { answers = answers.filter { $0.value.expiry > now } }
    answers[device] = (verdict, now + (hasService == false ? Self.answerLifetimes.no : Self.answerLifetimes.yes))
  }
}
