import EarshotBluetooth
import EarshotCore
import EarshotLAN
import EarshotLinux
import EarshotSession
import EarshotTLS
import EarshotTransport
import EarshotWiFi

extension Node {
  /// Creates a node on the machine's own clock.
  public convenience init(
    name: DisplayName, serviceType: ServiceType, identity: any LinkSecurity, transports: [any Transport]
  ) {
    self.init(
      name: name, serviceType: serviceType, identity: identity, transports: transports, scheduler: Reactor.shared)
  }

  /// Creates a node on Wi-Fi and Bluetooth. Throws `invalidArgument`, naming the rule, for a bad name or type,
  /// or a transport whose `LinkKind` cannot work.
  /// - Parameters:
  ///   - name: What others see: 1 to 63 bytes. It need not be unique.
  ///   - serviceType: 1 to 15 of a-z, 0-9 and hyphen. Only nodes of one type see each other.
  ///   - identity: Pass `Identity.stored(at:)` to be the same peer on every run. The default is a new one.
  ///   - transports: The links to use, which may include an app's own.
  public convenience init(
    name: String, serviceType: String, identity: (any LinkSecurity)? = nil,
    transports: [any Transport] = Node.standardTransports()
  ) throws {
    if let fault = transports.compactMap(\.kind.fault).first { throw fault }
    self.init(
      name: try DisplayName(name), serviceType: try ServiceType(serviceType), identity: try identity ?? Identity(),
      transports: transports)
  }

  /// New transports for TCP on any free port, Bluetooth RFCOMM and Bluetooth LE.
  public static func standardTransports() -> [any Transport] {
    let bluetooth = Bluetooth()
    return [TCPTransport(port: 0), bluetooth.rfcomm(), bluetooth.lowEnergy()]
  }
}

extension DirectWiFi {
  /// Switches direct Wi-Fi on for a node, through NetworkManager. Throws `busy` if that has been done before.
  public convenience init(_ node: Node, policy: DirectWiFiPolicy = .auto) throws {
    try self.init(node, policy: policy, radio: NetworkManagerRadio())
  }
}
