import ChatPlatform
import EarshotTransport

enum DoctorCommand {
  static let command: Command = Command(
    name: "doctor", summary: "Check this machine, and say what mends each fault",
    details: "It changes nothing, and never starts the service. Exits with 1 if the service cannot work.", run: run)

  private static func run(_ invocation: Invocation) async throws {
    let doctor = await Doctor(examining: try invocation.profile())
    let rows = doctor.findings.map { finding in
      [finding.isOK ? "ok" : "FAULT", finding.check, finding.detail + (finding.fix.map { "; \($0)" } ?? "")]
    }
    try invocation.report(doctor.findings.map(json), or: Format.table(rows))
    guard !doctor.usableKinds.isEmpty else {
      throw Failure(.failed, "nobody can be reached as things are; mend the faults, then run this again")
    }
    if !invocation.has(.json) {
      Console.note("\nOthers can be reached over: \(doctor.usableKinds.map(\.title).joined(separator: ", ")).")
    }
  }

  private static func json(for finding: Finding) -> JSON {
    ["check": finding.check, "ok": finding.isOK, "detail": finding.detail, "fix": finding.fix]
  }
}
