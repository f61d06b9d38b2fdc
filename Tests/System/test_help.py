"""Help, the man page and the shells' completion, which all come from the table of commands."""

import pytest

from earshot import Earshot
from screen import Screen

SHELLS = {
    "bash": "bash --norc\nsource <(earshot completion bash)",
    "zsh": "zsh -f\nautoload compinit; compinit -uD; source <(earshot completion zsh)",
    "fish": "fish -N -C 'earshot completion fish | source'",
}


@pytest.fixture
def ada(namespaces):
    return Earshot(namespaces("ada", daemons=()).hosts[0])


def test_a_slip_gets_a_suggestion(ada):
    slips = {"histroy": "history", "send --timout 1": "--timeout", "config visable": "visible"}
    for typed, meant in slips.items():
        refusal = ada.run(*typed.split(), check=False)
        assert (refusal.status, f"did you mean {meant}?" in refusal.err) == (2, True)
    assert "did you mean" not in ada.run("xyzzy", check=False).err


def test_the_man_page_renders_cleanly_and_has_every_command(ada):
    page = ada.host.run("earshot help --man | groff -man -ww -Tascii -P-cbou -rLL=200n")
    assert page.err == ""
    for command in ada.json("help"):
        assert command["usage"] in page.out


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(ada, shell):
    ada.run("room", "create", "trip")
    ada.host.run("touch ~/notes.txt")
    screen = Screen(ada, "cd")
    for line in [*SHELLS[shell].split("\n"), "echo loaded$(echo 1)"]:
        screen.enter(line)
    screen.shows("loaded1")
    for typed, completed in (("send-f", "send-file"), ("+t", r"\+trip"), ("no", "notes.txt"), ("--no", "--no-wait")):
        screen.type(("earshot " if typed == "send-f" else "") + typed + "\t")
        screen.shows(f"earshot .*{completed}")
