"""The log that people attach to bug reports."""

from earshot import Earshot
from lab.host import eventually

SECRET = "xyzzy"


def test_it_tells_of_links_and_holds_nothing_that_was_said(namespaces):
    lab = namespaces("ada", "bob")
    ada, bob = map(Earshot, lab.hosts)
    for user in (ada, bob):
        user.configure(log_level="debug")
    events = bob.watch()
    invitation = ada.spawn("invite", "bob", "--note", f"{SECRET} note")
    code = events.wait_for("invitation", note=f"{SECRET} note")["code"]
    bob.run("accept", "ada")
    assert invitation.wait() == 0
    ada.run("send", "bob", f"{SECRET} text", "--id", f"{SECRET}-key")
    assert ada.run("send", "bob", f"{SECRET} other", "--id", f"{SECRET}-key", check=False).status != 0
    bob.run("send", "ada", f"{SECRET} reply")
    lab.set_wifi(bob.host, working=False)
    ada.run("send", "bob", f"{SECRET} queued", "--no-wait")
    eventually(lambda: "link: tcp to bob" in ada.run("log", "--level", "warning").out, "the fault is logged")
    ids = {user: user.json("status")["id"][:8] for user in (ada, bob)}

    for user, other in ((ada, ids[bob]), (bob, ids[ada])):
        user.run("stop")
        entries = user.json("log")
        assert any(e["level"] == "info" and f"{other} at " in e["text"] for e in entries)
        assert any(e["level"] == "debug" and f"{other} is connected" in e["text"] for e in entries)
        stored = user.host.run("cat .local/share/earshot/earshot.log*").out
        assert stored == user.run("log").out
        assert SECRET not in stored and code not in stored.replace(".", " ").split()
        assert user.run("status", check=False).status == 1


def test_the_level_applies_at_once_and_to_a_service_in_the_foreground(namespaces):
    ada = Earshot(namespaces("ada", daemons=()).hosts[0])
    assert (ada.run("log").out, ada.json("log")) == ("", [])
    daemon = ada.spawn("daemon")
    eventually(lambda: "Avahi" in ada.run("log", "--level", "warning").out, "a warning")
    assert "is running as" not in ada.run("log", "--level", "warning").out
    ada.configure(log_level="error")
    ada.configure(port="50001")
    eventually(lambda: "Avahi" in (ada.transport("tcp")["reason"] or ""), "the transport has reported all")
    ada.configure(log_level="info")
    ada.configure(port="50002")
    eventually(lambda: ":50002" in ada.run("log").out, "the new port is logged")
    ada.run("stop")
    daemon.wait()
    assert ada.run("log").out == daemon.err
    assert ":50001" not in daemon.err
    assert [entry["text"] for entry in ada.json("log", "--limit", "1")] == ["stopped"]
    assert ada.run("log", "--level", "loud", check=False).status == 2
