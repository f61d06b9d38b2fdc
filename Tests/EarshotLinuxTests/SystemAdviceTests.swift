import Testing

@testable import EarshotLinux

struct SystemAdviceTests {
  @Test(arguments: [
    (
      ["apt", "systemctl"], "run `sudo systemctl start avahi-daemon`, after `sudo apt install avahi-daemon` if need be"
    ),
    (["dnf", "systemctl"], "run `sudo systemctl start avahi-daemon`, after `sudo dnf install avahi` if need be"),
    (["apk", "rc-service"], "run `sudo rc-service avahi-daemon start`, after `sudo apk add avahi` if need be"),
    (["xbps-install", "sv"], "run `sudo sv start avahi-daemon`, after `sudo xbps-install avahi` if need be"),
    ([], "run `sudo service avahi-daemon start`, after installing avahi if need be"),
  ])
  func adviceNamesOnlyProgramsThatTheSystemHas(programs: [String], advice: String) {
    #expect(SystemAdvice(has: { programs.contains($0) }).installAndStart(.avahi) == advice)
  }

  @Test func programsAreLookedForOnThePath() {
    #expect(SystemAdvice.isProgram("sh"))
    #expect(!SystemAdvice.isProgram("no-such-program"))
  }
}
