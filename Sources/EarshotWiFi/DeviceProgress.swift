/// What a device's changes of state tell of the activation that we have just asked for.
struct DeviceProgress {
  /// Of `NMDeviceState`.
  private static let (preparing, needsSecrets, gettingAddress, deactivating): (Int, Int, Int, Int) = (40, 60, 70, 110)
  /// Of `NMDeviceStateReason`.
  private static let (supplicantDisconnected, newActivation): (Int, Int) = (8, 60)

  /// The radio is on the network. Its address takes seconds more, which the other side can put to use.
  private(set) var isOnAir: Bool = false
  /// NetworkManager blames the key, and has the desktop ask the user for another.
  private(set) var wantsAnotherKey: Bool = false
  /// The user has chosen another network.
  private(set) var isReplaced: Bool = false
  /// Earlier changes are those of the connection that makes way.
  private var hasBegun: Bool = false
  /// Every activation passes through `needsSecrets` once, to fetch the key from its profile.
  private var hasFetchedKey: Bool = false

  mutating func note(_ state: Int, reason: Int) {
    hasBegun = hasBegun || state == Self.preparing
    guard hasBegun, !isReplaced else { return }
    switch state {
    case Self.needsSecrets:
      wantsAnotherKey = wantsAnotherKey || hasFetchedKey || reason == Self.supplicantDisconnected
      hasFetchedKey = true
    case Self.gettingAddress: isOnAir = true
    case Self.deactivating: isReplaced = reason == Self.newActivation
    default: break
    }
  }
}
