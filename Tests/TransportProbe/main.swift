import EarshotBluetooth
import EarshotCore
import EarshotLAN
import EarshotLinux
import EarshotTransport
import Glibc
import TransportContract

/// Writes one whole line at once, since lines come from several threads.
func say(_ line: String, to descriptor: Int32 = STDOUT_FILENO) {
  try? Files.writeAll(Array("\(line)\n".utf8), to: descriptor)
}

func makeTransport(_ kind: String) throws -> any Transport {
  switch kind {
  case "tcp": TCPTransport(port: 0)
  case "rfcomm": Bluetooth().rfcomm()
  case "le": Bluetooth().lowEnergy()
  default: throw Breach("there is no kind of link called \"\(kind.printable)\"")
  }
}

do {
  switch (CommandLine.arguments.dropFirst().first, CommandLine.arguments.dropFirst(2).first) {
  case ("serve", let kind?): try await ContractRun(makeTransport(kind), as: .server).run()
  case ("check", let kind?): try await ContractRun(makeTransport(kind), as: .checker).run()
  case ("obey", let kind?): try await RemoteControl(makeTransport(kind)).run()
  default: throw Breach("usage: TransportProbe serve|check|obey tcp|rfcomm|le")
  }
} catch {
  say("\(error)", to: STDERR_FILENO)
  exit(1)
}
