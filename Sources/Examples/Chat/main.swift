// A group chat with whoever runs it nearby: ExampleChat NAME [SERVICE-TYPE]. `/file PATH` sends a file to all.
import Dispatch
import Earshot
import Glibc

func say(_ line: String) {
  let text = "\(line.printable)\n"
  write(STDOUT_FILENO, text, text.utf8.count)
}

guard let name = CommandLine.arguments.dropFirst().first else {
  say("usage: ExampleChat NAME [SERVICE-TYPE]")
  exit(2)
}

/// `readLine` blocks, so it is given a thread of its own.
func typedLines() -> AsyncStream<String> {
  AsyncStream { continuation in
    DispatchQueue.global().async {
      while let line = readLine() { continuation.yield(line) }
      continuation.finish()
    }
  }
}

func show(_ event: SessionEvent) {
  switch event {
  case .connected(let peer): say("* \(peer.name) has joined")
  case .notConnected(let peer, let reason): say("* \(peer.name) has gone (\(reason))")
  case .data(let message): say("<\(message.peer.name)> \(message.text) (by \(message.via.title))")
  case .resource(let offer):
    Task {
      do {
        say("* \(offer.peer.name) sent \(try await offer.save(in: "received"))")
      } catch {
        say("* \(offer.name) did not arrive: \(error)")
      }
    }
  default: break
  }
}

func send(_ line: String, in session: Session) async throws {
  guard line.hasPrefix("/file ") else {
    try await session.broadcast(Array(line.utf8))
    return
  }
  for peer in session.connectedPeers {
    try await session.sendResource(at: String(line.dropFirst("/file ".count)), to: peer.id)
    say("* \(peer.name) has the file")
  }
}

func chat(as name: String, serviceType: String) async throws {
  let node = try Node(name: name, serviceType: serviceType)
  let session = Session(node)
  let (advertiser, browser) = (Advertiser(node, discoveryInfo: ["mood": "chatty"]), Browser(node))
  try advertiser.start()
  try browser.start()
  try await node.waitUntilUp()

  // This lets anybody in. A real app asks its user, and shows `invitation.code`.
  Task { for await invitation in advertiser.invitations { try? invitation.accept(into: session) } }
  Task {
    for await case .found(let peer, let info) in browser.events {
      say("* found \(peer.name), who is \(info["mood"] ?? "quiet")")
      Task { try await browser.invite(peer.id, to: session) }
    }
  }
  Task { for await event in session.events { show(event) } }

  for await line in typedLines() {
    do { try await send(line, in: session) } catch { say("* not sent: \(error)") }
  }
  await session.disconnect()
  await node.stop()
}

do {
  try await chat(as: name, serviceType: CommandLine.arguments.dropFirst(2).first ?? "example-chat")
} catch {
  say("\(error)")
  exit(1)
}
