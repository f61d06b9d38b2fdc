/// The engine's view of the one Wi-Fi radio: what it can do, and which direct network it is on.
final class DirectRadio {
  struct Membership {
    let order: WiFiOrder
    /// The peer through whom the network is kept alive; nil for its host.
    var sponsor: PeerID?
    var isUp: Bool = false
    var nextKeepAlive: Instant
  }

  /// Nil until it is surveyed, which happens afresh whenever nobody had been using it.
  var state: WiFiRadioState?
  var membership: Membership?
  private var isSurveying: Bool = false
  private var fading: (interface: String, until: Instant)?
  private let node: LocalNode

  init(node: LocalNode) { self.node = node }

  var networkID: [UInt8]? { membership?.order.network.id }

  /// Whether it can be used with no question. A connection that has made way stays away for as long as anybody does.
  var isFree: Bool { node.settings.directWiFi == .auto && state?.connection == nil }

  func survey() {
    guard state == nil, !isSurveying else { return }
    isSurveying = true
    node.emit(.direct(.survey))
  }

  func noteSurvey(_ result: WiFiRadioState?) { (state, isSurveying) = (result, false) }

  func host() {
    let channel = DirectNetwork.channels[Int(node.random.next() % UInt64(DirectNetwork.channels.count))]
    let network = DirectNetwork(
      id: node.randomBytes(DirectNetwork.idBytes), key: node.randomBytes(DirectNetwork.keyBytes), channel: channel)
    enter(network, through: nil)
  }

  func enter(_ network: DirectNetwork, through sponsor: PeerID?) {
    guard let interface = state?.interface else { return }
    let order = WiFiOrder(
      token: node.makeToken(), network: network, isHost: sponsor == nil, interface: interface,
      displaces: state?.connection)
    membership = Membership(order: order, sponsor: sponsor, nextKeepAlive: node.now)
    node.emit(.direct(.order(order)))
  }

  func leave() {
    if let membership, membership.isUp { fading = (membership.order.interface, node.now + Timings.directFading) }
    membership = nil
    node.emit(.direct(.order(nil)))
  }

  /// Whether it runs over the network that we are on.
  func carries(_ link: LinkRecord) -> Bool {
    membership?.isUp == true && link.interface == membership?.order.interface
  }

  /// Whether it runs over the network that we have just left, which works a moment longer. A dial may have been under way.
  func isFading(_ link: LinkRecord) -> Bool {
    guard let fading, !carries(link) else { return false }
    return link.interface == fading.interface && link.openedAt < fading.until
  }

  var status: DirectWiFiStatus.Network? {
    membership.map {
      DirectWiFiStatus.Network(
        name: $0.order.network.name, isHost: $0.order.isHost, isUp: $0.isUp, displaced: state?.connection)
    }
  }
}
