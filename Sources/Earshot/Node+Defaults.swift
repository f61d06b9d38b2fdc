import EarshotCore
import EarshotLinux
import EarshotSession
import EarshotTransport

extension Node {
  /// Creates a node on the machine's own clock.
  public convenience init(
    name: DisplayName, serviceType: ServiceType, identity: any LinkSecurity, transports: [any Transport]
  ) {
    self.init(
      name: name, serviceType: serviceType, identity: identity, transports: transports, scheduler: Reactor.shared)
  }
}
