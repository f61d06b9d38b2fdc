"""What reaches a user who is not looking: notifications and their actions, the bell, the title and the unread line."""

import json
import time

import pytest

from earshot import Earshot
from lab.host import eventually
from lab.image import GUEST
from meshes import form_room
from screen import Screen, fake_program

FOCUS_IN, FOCUS_OUT = "\x1b[I", "\x1b[O"


@pytest.fixture
def desktop(pair):
    """Bob's notification service."""
    host = pair[1].host
    host.spawn("exec dbus-daemon --session --nofork --print-address --address unix:path=$XDG_RUNTIME_DIR/bus").expect(
        "unix"
    )
    desktop = host.spawn(f"exec /usr/bin/python3 -B {GUEST}/notifications.py")
    desktop.expect("^ready")
    return desktop


def notification(desktop, pattern="^{"):
    return json.loads(desktop.expect(pattern)[1])


def test_the_desktop_is_told_of_what_no_chat_shows(pair, desktop):
    ada, bob = pair
    chat = bob.spawn("chat", "--plain")
    chat.expect("You are bob")
    ada.run("send", "bob", "seen in the chat")
    chat.close_input()
    chat.wait()

    ada.run("send", "bob", "<b>bold</b> & more")
    assert notification(desktop) == {
        "replaces": 0,
        "title": "ada",
        "body": "&lt;b&gt;bold&lt;/b&gt; &amp; more",
        "entry": "earshot",
        "id": 1,
        "actions": ["default"],
    }
    ada.host.run("seq 500 | earshot send bob --lines")
    assert {"replaces": 1, "body": "500"}.items() <= notification(desktop).items()
    time.sleep(5)  # by now KDE has let it expire, and would show nothing in its place
    ada.run("send", "bob", "later")
    assert notification(desktop, "later")["replaces"] == 0

    for number in range(5):
        stranger = Earshot(ada.host, profile=f"eve{number}")
        assert stranger.run("invite", "bob", "--timeout", "0.7", check=False).status == 4
    bob.configure(notify="no")
    ada.run("send", "bob", "unannounced")
    # Ada's own invitation, as a stranger, was the first of the three.
    assert [json.loads(line)["title"] for _, line in desktop.lines[4:]] == ["eve0", "eve1"]


def test_a_click_accepts_a_file_or_opens_the_chat_and_a_deletion_takes_the_text_away(pair, desktop):
    ada, bob = pair
    calls = fake_program(bob.host, "xdg-terminal-exec")
    bob.run("stop")
    bob.host.run("DISPLAY=:9 earshot links")
    desktop.write("next accept\n")
    desktop.expect("^waiting")
    ada.run("send-file", "bob", "/etc/passwd")
    notification(desktop, "Offers you passwd")

    message = ada.json("send", "bob", "oops")[0]["id"]
    number = notification(desktop, "oops")["id"]
    desktop.write(f"{number} default\n")
    assert eventually(calls, "a terminal is opened")[0].endswith(f"/earshot chat {ada.json('status')['id']}")
    ada.run("delete", message)
    desktop.expect(f"^closed {number}$")


def test_an_open_chat_alerts_unless_the_user_is_looking_at_that_conversation(pair, desktop):
    ada, bob = pair
    form_room(ada, bob)
    screen = Screen(bob, "earshot chat ada")
    screen.shows(r"ada \| connected")
    bells = screen.count_bells()
    screen.type(FOCUS_IN)
    ada.run("send", "bob", "while looking")
    screen.shows("ada: while looking")
    ada.run("send", "+team", "elsewhere")
    notification(desktop, "elsewhere")
    eventually(lambda: bells() == 1, "the bell rings")

    bob.run("mute", "+team")
    screen.type(FOCUS_OUT)
    screen.lacks("1 unread")
    ada.run("send", "+team", "muted chatter")
    ada.run("send", "bob", "behind your back")
    notification(desktop, "behind your back")
    screen.shows("── new ─+\n.*ada: behind your back")
    eventually(lambda: screen.format("pane_title") == "(1) Earshot", "the title counts what is not muted")
    ada.run("send", "+team", "Bob, you too")
    assert notification(desktop, "you too")["title"] == "ada mentions you in +team"
    assert "while looking" not in desktop.out and "chatter" not in desktop.out

    screen.type(FOCUS_IN)
    eventually(lambda: screen.format("pane_title") == "Earshot", "it is read")
    screen.shows("── new ─+\n.*ada: behind your back")
    screen.press("C-n")
    screen.shows(r"── new ─+\n.*ada: elsewhere\n.*\n.*\d\d @ ada: Bob, you too")
    assert [chat["name"] for chat in bob.json("mute")] == ["+team"]
    screen.enter("/unmute")
    screen.shows("alerts you again")
    assert bob.json("mute") == []


def test_typing_shows_on_the_other_side_unless_it_is_switched_off(pair):
    ada, bob = pair
    adas, bobs = Screen(ada, "earshot chat bob"), Screen(bob, "earshot chat ada")
    for screen in (adas, bobs):
        screen.shows(r"\| connected")
    adas.type("hel")
    bobs.shows("ada is typing")
    adas.enter("lo")
    bobs.shows("ada: hello")
    # Messages come from the database and the status line from the service, so one may be drawn before the other.
    bobs.lacks("typing")
    ada.configure(typing="off")
    adas.type("unseen")
    adas.shows("> unseen")
    bob.run("ping", "ada", "--count", "1")
    assert "typing" not in bobs.text
