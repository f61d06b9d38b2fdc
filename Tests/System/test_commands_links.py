"""`links --watch` and `ping --via`, as a person uses them."""

from earshot import Earshot
from lab.host import eventually


def test_watching_follows_a_link_in_place_and_ping_names_it(namespaces):
    lab = namespaces("ada", "bob")
    ada, bob = map(Earshot, lab.hosts)
    ada.befriend(bob)
    assert [reply["via"] for reply in ada.json("ping", "bob", "--via", "tcp", "--count", "1")] == ["tcp"]
    missing = ada.run("ping", "bob", "--via", "rfcomm", check=False)
    assert (missing.status, missing.out, "no rfcomm link" in missing.err) == (1, "", True)

    def shown():
        return ada.host.run("tmux capture-pane -p -S -").out  # with the scrollback

    ada.host.run("SHELL=/bin/sh tmux new-session -d -x 70 -y 20 earshot links --watch")
    eventually(lambda: " active " in shown(), "the link is shown")
    lab.set_wifi(bob.host, working=False)
    ada.run("send", "bob", "anybody?", "--no-wait")
    eventually(lambda: " suspect " in shown() or " failed " in shown(), "its fault is shown")
    assert shown().count("THIS MACHINE") == 1
