import ChatControl
import Earshot

/// What a profile's service, if one runs, says of itself.
struct ServiceCheck: Sendable {
  static let mute: ServiceCheck = ServiceCheck(
    fault: Finding(
      "service", "the service does not answer", fix: "run `earshot stop`"))

  let finding: Finding
  private(set) var status: ServiceStatus?
  private(set) var transports: [TransportSummary] = []

  /// Blocks for as long as the service does.
  init(dataFolder: String) {
    do {
      guard let service = try ControlClient.connect(dataFolder: dataFolder) else {
        let idle = Finding("service", "not running; `earshot peers` starts it")
        finding = ServiceLock.isHeld(in: dataFolder) ? Self.mute.finding : idle
        return
      }
      guard case .status(let status) = try service.ask(.status),
        case .links(let transports, _, _, _) = try service.ask(.links(peer: nil))
      else { throw Failure.unexpectedReply }
      self.status = status
      // One that is still starting has nothing to tell.
      self.transports = transports.filter { $0.isStarting != true }
      let hidden = status.isVisible ? "" : "; hidden until `earshot config visible true`"
      let detail = "version \(status.version), process \(status.pid)"
      let old = try service.isOutdated() ? "; from before an upgrade until `earshot stop`" : ""
      finding = Finding("service", detail + hidden + old)
    } catch {
      finding = Finding("service", reason: "\(error)")
    }
  }

  var faults: [Finding] { (status?.faults ?? []).map { Finding($0.check, reason: $0.reason) } }

  private init(fault: Finding) { finding = fault }

  /// There is no finding where a service that does not answer may be the one who holds the port.
  func port(preferring preferred: UInt16) -> (finding: Finding?, isOpen: Bool) {
    guard finding.isOK else { return (nil, false) }
    let (port, reason) = status?.port.map { ($0, nil) } ?? NetworkCheckup.freePort(from: preferred)
    guard let port else { return (reason.map { Finding("port", reason: $0) }, false) }
    guard port != preferred else {
      return (Finding("port", "TCP \(port) is \(status == nil ? "free" : "the service's")"), true)
    }
    let detail = "TCP \(preferred) is taken or reserved, so firewalls and `earshot connect` must name \(port)"
    let fix = "see who has it with `ss -ltnp sport = :\(preferred)`, or run `earshot config port \(port)`"
    return (Finding("port", detail, fix: fix), true)
  }
}
