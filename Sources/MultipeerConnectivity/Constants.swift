// Apple's framework brings Foundation with it, and code that is written for it counts on that.
@_exported import Foundation

/// The fewest peers in a session, the local one included.
public let kMCSessionMinimumNumberOfPeers: Int = 2
/// The most peers in a session on Apple's systems, the local one included. Here a session takes 256.
public let kMCSessionMaximumNumberOfPeers: Int = 8

/// Where a nearby peer stands with a session.
public enum MCSessionState: Int, Sendable {
  /// It is not in the session: it declined, did not answer, left or went out of reach.
  case notConnected
  /// It is admitted, and has yet to join.
  case connecting
  /// Data can be sent to it.
  case connected
}

/// How data is sent.
public enum MCSessionSendDataMode: Int, Sendable {
  /// Once and in order, for as long as the peer stays connected.
  case reliable
  /// At most once, and dropped while the link is behind. More than 60 KiB is sent reliably.
  case unreliable
}

/// What an app asks for. Links are encrypted whichever it is, so peers that differ in it still connect.
public enum MCEncryptionPreference: Int, Sendable {
  /// Encrypted.
  case optional
  /// Encrypted.
  case required
  /// Encrypted all the same.
  case none
}
