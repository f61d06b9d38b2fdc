internal import Earshot
import Foundation

/// The peers that exchange data with the local one. Each peer that joins is connected to all the others.
open class MCSession: NSObject, @unchecked Sendable {
  /// The local peer.
  public let myPeerID: MCPeerID
  /// What it was created with. It is not used: a peer proves the key behind its `MCPeerID`.
  public let securityIdentity: [Any]?
  /// What it was created with. Links are always encrypted.
  public let encryptionPreference: MCEncryptionPreference

  let admissions: Admissions
  private let roster: Roster
  private let reporter: SessionReporter

  /// Creates an empty session.
  public convenience init(peer myPeerID: MCPeerID) {
    self.init(peer: myPeerID, securityIdentity: nil, encryptionPreference: .required)
  }

  /// Creates an empty session. The last two arguments change nothing.
  public init(peer myPeerID: MCPeerID, securityIdentity identity: [Any]?, encryptionPreference: MCEncryptionPreference)
  {
    (self.myPeerID, securityIdentity, self.encryptionPreference) = (myPeerID, identity, encryptionPreference)
    let local = LocalPeer.of(myPeerID)
    reporter = SessionReporter(callbacks: local.callbacks)
    roster = Roster(reporter: reporter)
    admissions = Admissions(local: local, roster: roster, reporter: reporter)
    super.init()
    reporter.session.value = self
  }

  /// A placeholder, for a property that is set later. It cannot connect.
  public override convenience init() { self.init(peer: MCPeerID()) }

  deinit { admissions.endAll() }

  /// Is called in order on a private queue, and is not retained. A slow delegate slows the senders.
  open var delegate: (any MCSessionDelegate)? {
    get { reporter.delegate.value }
    set { reporter.delegate.value = newValue }
  }

  /// The peers that data can be sent to, in the order in which they joined.
  open var connectedPeers: [MCPeerID] { roster.connectedPeers }

  /// Queues a message of at most 64 MiB, and returns at once.
  ///
  /// Throws an `MCError`, having sent nothing: `notConnected`, `invalidParameter` for no peers or too many bytes, and
  /// `unavailable` while 128 MiB wait for one of the peers.
  open func send(_ data: Data, toPeers peerIDs: [MCPeerID], with mode: MCSessionSendDataMode) throws {
    guard !peerIDs.isEmpty else { throw MCError(.invalidParameter, "no peer was given to send to") }
    try synchronized {
      let connections = try Set(peerIDs).map(roster.connection(to:))
      if mode == .unreliable, data.count <= Limits.unreliableMessageBytes {
        for connection in connections { try connection.session.sendUnreliably(data, to: [connection.peer.id]) }
      } else {
        for connection in connections { try connection.outbox.checkRoom(for: data) }
        for connection in connections { connection.outbox.add(data) }
      }
    }
  }

  /// Sends a file or a folder, after the data that was sent before it.
  /// - Parameters:
  ///   - resourceURL: A file URL.
  ///   - resourceName: For the peer's app; at most 8 KiB.
  ///   - peerID: A connected peer.
  ///   - completionHandler: Gets nil once the resource is whole and verified on the peer's disk, or else an `MCError`.
  /// - Returns: Counts bytes, and can be cancelled; nil if the peer is not connected or the URL is no file URL.
  @discardableResult @preconcurrency
  open func sendResource(
    at resourceURL: URL, withName resourceName: String, toPeer peerID: MCPeerID,
    withCompletionHandler completionHandler: (@Sendable ((any Error)?) -> Void)? = nil
  ) -> Progress? {
    let complete: @Sendable (MCError?) -> Void = { [callbacks = reporter.callbacks] error in
      if completionHandler == nil, let error, error.code != .cancelled {
        warn("\(resourceName) was not sent: \(error)")
      }
      callbacks.post { completionHandler?(error) }
    }
    do {
      guard resourceURL.isFileURL else {
        throw MCError(.unsupported, "\(resourceURL.absoluteString) is no file URL; download it first")
      }
      return try synchronized {
        try roster.connection(to: peerID).transfers.send(resourceURL, named: resourceName, complete: complete)
      }
    } catch {
      complete(MCError(wrapping: error))
      return nil
    }
  }

  /// Opens a stream to a peer, after the data that was sent before it. Closing it delivers what was written.
  /// Throws `notConnected`, and `invalidParameter` for a name of more than 255 bytes.
  open func startStream(withName streamName: String, toPeer peerID: MCPeerID) throws -> OutputStream {
    guard streamName.utf8.count <= Limits.streamNameBytes else {
      throw MCError(.invalidParameter, "a stream's name may have at most \(Limits.streamNameBytes) bytes")
    }
    return try synchronized { try roster.connection(to: peerID).startStream(named: streamName) }
  }

  /// Leaves every peer, and withdraws invitations. Messages and closed streams are still delivered, as long as the
  /// program runs; resources and open streams fail. The session can be used again.
  open func disconnect() { admissions.endAll() }

  /// For an app that finds peers by its own means: gives the data that the peer needs for `connectPeer`.
  /// It holds this machine's addresses, and no secret.
  @preconcurrency
  open func nearbyConnectionData(
    forPeer peerID: MCPeerID, withCompletionHandler completionHandler: @escaping @Sendable (Data?, (any Error)?) -> Void
  ) {
    Task { [admissions, callbacks = reporter.callbacks] in
      do {
        let data = try await admissions.connectionData()
        callbacks.post { completionHandler(data, nil) }
      } catch {
        callbacks.post { completionHandler(nil, error) }
      }
    }
  }

  /// As `nearbyConnectionData(forPeer:withCompletionHandler:)`.
  open func nearbyConnectionData(forPeer peerID: MCPeerID) async throws -> Data {
    try await admissions.connectionData()
  }

  /// Connects with no advertiser or browser. Both sides call it within a minute, each with the other's data.
  /// The delegate hears `connecting`, and then `connected` or `notConnected`.
  open func connectPeer(_ peerID: MCPeerID, withNearbyConnectionData data: Data) {
    admissions.connect(to: peerID, data: data)
  }

  /// Gives up an invitation or a `connectPeer`, or leaves that one peer if it is connected.
  open func cancelConnectPeer(_ peerID: MCPeerID) { admissions.end(peerID.id) }
}
