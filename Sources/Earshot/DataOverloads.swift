import EarshotCore
import EarshotSession
import FoundationEssentials

extension Session {
  /// As `send(_:to:)` with bytes, for `Data`.
  @discardableResult
  public func send(_ data: some DataProtocol, to peer: PeerID) async throws -> Receipt {
    try await send([UInt8](data), to: peer)
  }

  /// As `send(_:to:)` with bytes and several peers, for `Data`.
  @discardableResult
  public func send(_ data: some DataProtocol, to peers: [PeerID]) async throws -> [PeerID: Receipt] {
    try await send([UInt8](data), to: peers)
  }

  /// As `broadcast(_:)` with bytes, for `Data`.
  @discardableResult
  public func broadcast(_ data: some DataProtocol) async throws -> [PeerID: Receipt] {
    try await broadcast([UInt8](data))
  }

  /// As `sendUnreliably(_:to:)` with bytes, for `Data`.
  @discardableResult
  public func sendUnreliably(_ data: some DataProtocol, to peers: [PeerID]? = nil) throws -> [PeerID] {
    try sendUnreliably([UInt8](data), to: peers)
  }
}

extension Pipe {
  /// As `send(_:)` with bytes, for `Data`.
  @discardableResult
  public func send(_ data: some DataProtocol) async throws -> Receipt { try await send([UInt8](data)) }
}

extension Browser {
  /// As `invite` with a context of bytes, for `Data`.
  @discardableResult
  public func invite(
    _ peer: PeerID, to session: Session, context: some DataProtocol, timeout: Duration = .seconds(30),
    remember: Bool = false, confirm: @escaping @Sendable (String) async -> Bool = { _ in true }
  ) async throws -> String? {
    try await invite(
      peer, to: session, context: [UInt8](context), timeout: timeout, remember: remember, confirm: confirm)
  }
}

extension Message {
  /// A copy of `bytes`.
  public var data: Data { Data(bytes) }
}
