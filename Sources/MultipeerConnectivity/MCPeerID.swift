internal import Earshot
import Foundation

/// A peer. Two with one name are distinct, and one peer's ID is equal and hashes alike in every process.
open class MCPeerID: NSObject, NSCopying, NSSecureCoding, @unchecked Sendable {
  /// What the peer calls itself. Another peer's name may hold anything, control characters included.
  public let displayName: String

  let id: PeerID
  /// Nil unless `init(displayName:)` made this object.
  let local: LocalPeer?

  /// Creates a new local peer, with a key of its own. Archive it to be the same peer on the next run.
  /// Unless the name has 1 to 63 bytes of UTF-8, its advertisers and browsers do not start.
  public init(displayName myDisplayName: String) {
    let local = LocalPeer.create(named: myDisplayName)
    (displayName, id, self.local) = (myDisplayName, local.id, local)
  }

  /// A placeholder, for a property that is set later. It has no name, so nothing can start with it.
  public override convenience init() { self.init(displayName: "") }

  init(_ peer: Peer) { (displayName, id, local) = (peer.name.text, peer.id, nil) }

  /// Restores an archived ID. It can act as the local peer only for the user who created it.
  public required init?(coder: NSCoder) {
    guard let fields = coder.decodeObject(of: [NSArray.self, NSString.self], forKey: "peer") as? [String],
      fields.count == 2, let id = PeerID(fields[0])
    else { return nil }
    (displayName, self.id, local) = (fields[1], id, nil)
  }

  /// Archives the ID and the name, which may be given to anybody. A local peer's secret key is not in the archive:
  /// it is kept in the user's data folder, where the restored ID finds it.
  open func encode(with coder: NSCoder) {
    // Foundation's binary format lists keys in an order that differs from run to run.
    (coder as? NSKeyedArchiver)?.outputFormat = .xml
    // Unless some Swift array is cast like this, a static link leaves their bridging out, and archives come out empty.
    let fields: [String] = [id.description, displayName]
    coder.encode(fields as NSArray, forKey: "peer")
    local?.keepKey()
  }

  /// True.
  public static var supportsSecureCoding: Bool { true }

  /// Itself, since it never changes.
  open func copy(with zone: NSZone? = nil) -> Any { self }

  /// Whether both stand for the same key.
  open override func isEqual(_ object: Any?) -> Bool { (object as? MCPeerID)?.id == id }

  /// The same in every process, so two peers can compare hashes to settle who invites.
  open override var hash: Int { id.bytes.prefix(MemoryLayout<Int>.size).reduce(0) { $0 << 8 | Int($1) } }

  /// The name, safe to print on a terminal, and the ID.
  open override var description: String { "<MCPeerID: \(id) DisplayName = \(displayName.printable)>" }
}
