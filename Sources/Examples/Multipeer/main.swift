// A chat written for Apple's API, with a terminal for its screen: ExampleMultipeer NAME.
import MultipeerConnectivity

let help: String = "* /peers, /invite NAME, /accept, /decline, /end, /hide, /show, /quit; any other line is sent"

if CommandLine.arguments.count != 2 {
  say("usage: ExampleMultipeer NAME")
  exit(2)
}
let manager: ChatManager = ChatManager(name: CommandLine.arguments[1])

@MainActor
func perform(_ line: String) {
  switch line {
  case "": break
  case "/peers": manager.listPeers()
  case _ where line.hasPrefix("/invite "): manager.invite(String(line.dropFirst("/invite ".count)))
  case "/accept", "/decline": manager.answerInvitation(accept: line == "/accept")
  case "/end": manager.endChat()
  case "/hide", "/show": manager.isVisible = line == "/show"
  case "/quit":
    manager.endChat()
    // Apple's API does not say when the goodbye has left.
    DispatchQueue.main.asyncAfter(deadline: .now() + 1) { exit(0) }
  case _ where line.hasPrefix("/"): say(help)
  default: manager.send(line)
  }
}

say(help)
Thread.detachNewThread {
  while let line = readLine() { DispatchQueue.main.async { perform(line) } }
  DispatchQueue.main.async { perform("/quit") }
}
RunLoop.main.run()
