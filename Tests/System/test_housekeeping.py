"""inbox, outbox, expiry, alias, forget, block and autostart."""

import json

from earshot import Earshot
from lab.host import eventually


def texts(user, other):
    return [message["text"] for message in user.history(other)]


def test_the_inbox_holds_what_is_unread_or_unanswered(pair):
    ada, bob = pair
    ada.run("send", "bob", "one")
    ada.run("send-file", "bob", "/etc/passwd", "--no-wait")
    ada.run("room", "create", "trip")
    ada.run("room", "invite", "trip", "bob")
    eventually(lambda: [e["kind"] for e in bob.json("inbox")] == ["message", "invitation", "file"], "all three wait")
    assert "earshot accept +trip" in bob.run("inbox", "--read").out
    bob.run("decline", "+trip")
    ada.run("send", "bob", "two")
    assert [(entry["kind"], entry.get("text")) for entry in bob.json("inbox")] == [("message", "two"), ("file", None)]
    eventually(lambda: ada.json("room", "list")[0]["invited"] == [], "Ada hears of the decline")


def test_what_is_cancelled_or_expired_during_a_silent_outage_never_arrives(lab, pair):
    ada, bob = pair
    ada.run("send", "bob", "before")
    lab.set_wifi(bob.host, working=False)
    regret = ada.json("send", "bob", "regret", "--no-wait")[0]["id"]
    ada.run("send", "bob", "kept", "--no-wait")
    assert [entry["text"] for entry in ada.json("outbox")] == ["regret", "kept"]
    ada.run("outbox", "cancel", regret)
    assert ada.run("outbox", "cancel", regret, check=False).status == 2
    stale = ada.run("send", "bob", "stale", "--expire", "0.5", "--json", check=False)
    assert (stale.status, json.loads(stale.out)[0]["status"], "expired" in stale.err) == (1, "failed", True)
    lab.set_wifi(bob.host, working=True)
    ada.run("send", "bob", "after", "--expire", "60", "--timeout", "30")
    assert texts(bob, ada) == ["before", "kept", "after"]
    assert [message["status"] for message in ada.history(bob)].count("failed") == 2


def test_alias_renames_here_and_forget_erases(pair):
    ada, bob = pair
    bob.run("send", "ada", "a-secret-phrase")
    ada.run("alias", "bob", "Robert")
    ada.run("send", "robert", "hi")
    assert [message["from"] for message in ada.json("history", "Robert")] == ["Robert", "ada"]
    assert ada.run("alias", "Robert", "", check=False).status == 2

    events = bob.watch()
    ada.run("forget", "Robert")
    events.wait_for("left")
    assert ada.run("history", "Robert", check=False).status == 2
    assert ada.host.run("grep -rl a-secret-phrase ~", check=False).out == ""
    ada.await_state(bob, "nearby")
    ada.befriend(bob)
    bob.run("send", "ada", "anew")
    assert [entry["text"] for entry in ada.json("inbox")] == texts(ada, bob) == ["anew"]


def test_a_blocked_peer_gets_nothing_through_even_after_a_restart(pair):
    ada, bob = pair
    ada.run("block", "bob")
    ada.run("stop")
    assert [peer["name"] for peer in ada.json("block")] == ["bob"]
    assert bob.run("send", "ada", "let me in", "--timeout", "1", check=False).status == 4
    assert (ada.state_of(bob), ada.json("inbox")) == (None, [])
    ada.run("unblock", "bob")
    ada.befriend(bob)
    bob.run("send", "ada", "thanks")
    assert texts(ada, bob)[-1] == "thanks"


def test_autostart_writes_and_removes_a_user_unit(namespaces):
    ada = Earshot(namespaces("ada", daemons=()).hosts[0], profile="at work")
    assert "enable-linger" in ada.run("autostart", "on").err
    unit = ada.host.run("cat ~/.config/systemd/user/default.target.wants/earshot-at*").out
    assert '/earshot" "daemon" "--profile" "at work"\n' in unit
    ada.run("autostart", "off")
    assert ada.host.run("find ~/.config/systemd -name '*.service'").out == ""
