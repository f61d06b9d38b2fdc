import Earshot

let node = try Node(name: CommandLine.arguments[1], serviceType: "hello")
let (advertiser, browser, session) = (Advertiser(node), Browser(node), Session(node))
try advertiser.start()
try browser.start()

Task { for await invitation in advertiser.invitations { try? invitation.accept(into: session) } }
Task { for await case .found(let peer, _) in browser.events { _ = try? await browser.invite(peer.id, to: session) } }

for await event in session.events {
  if case .connected(let peer) = event { try await session.send(encoding: "Hello, \(peer.name)!", to: [peer.id]) }
  if case .data(let message) = event { print("\(message.peer.name): \(try message.decode(String.self).printable)") }
}
