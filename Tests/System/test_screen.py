"""The full-screen chat, through tmux."""

import json
import unicodedata

from earshot import Earshot
from lab.host import eventually
from screen import Screen
from transfers import make_file


def cells(text):
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def test_two_newcomers_meet_chat_and_part_with_keys_alone(lab):
    ada, bob = map(Earshot, lab.hosts)
    adas = Screen(ada)
    adas.shows("Looking for people nearby")
    bobs = Screen(bob)
    adas.shows("Press Enter to invite")
    adas.press("Enter")
    code = adas.shows(r"with code (\d{6})")[1]
    bobs.shows(f"ada invites you to chat, with code {code}")
    bobs.press("C-y")
    adas.shows("It is your turn")
    adas.press("C-y")
    adas.shows(r"bob \| connected \| Wi-Fi \| [\d.]+ ms")
    adas.enter("hello")
    adas.shows("✓ you: hello")
    bobs.shows(r"\d\d:\d\d   ada: hello")

    lab.set_wifi(bob.host, working=False)
    adas.enter("still there?")
    adas.shows("… you: still there")
    adas.shows(r"bob \| reconnecting")
    lab.set_wifi(bob.host, working=True)
    adas.shows("✓ you: still there")

    adas.press("C-t")
    adas.shows("hidden$")
    assert ada.json("status")["visible"] is False
    adas.press("C-x")
    adas.shows("End the chat with bob")
    adas.press("C-y")
    bobs.shows("ada left the chat")
    bobs.shows("the chat has ended")


def test_typing_is_never_disturbed_and_goes_where_it_was_meant(pair):
    ada, bob = pair
    cy = Earshot(bob.host, profile="cy")
    ada.befriend(cy)
    screen = Screen(ada, "earshot chat bob")
    screen.shows(r"bob \| connected")
    screen.type("y half a thou")
    bob.host.run("seq 300 | earshot send ada --lines")
    cy.run("send", "ada", "psst")
    bob.run("send-file", "ada", make_file(bob.host, "photo.jpg", 3000), "--no-wait")
    screen.shows(r"cy +\(1\)")
    screen.shows("bob offers photo.jpg")
    screen.type("ght")
    screen.shows("^> y half a thought$")

    screen.press("C-n")
    screen.shows("cy: psst")
    screen.lacks(r"\(1\)|thought")
    screen.press("C-p", "Enter", "C-y")
    screen.shows("saved as .*photo.jpg")
    assert bob.history(ada)[-1]["text"] == "y half a thought"

    screen.press(*["PPage"] * 25)
    screen.shows("bob: 1$")
    bob.run("send", "ada", "down here")
    screen.shows(r"bob +\(1\)")
    screen.shows("bob: 1$")
    screen.press(*["NPage"] * 25)
    screen.shows("bob: down here")

    screen.press("Up")
    screen.shows("^> y half a thought$")
    screen.press("C-u")
    screen.paste("/quit\nsecond line\n")
    screen.shows("^  second line")
    screen.press("Enter")
    eventually(lambda: bob.history(ada)[-1]["text"] == "/quit\nsecond line", "the paste arrives as one message")
    screen.type("/t\tc\t")
    screen.shows("^> /to cy")


def test_any_script_lines_up_wraps_and_follows_a_resize(pair):
    ada, bob = pair
    screen = Screen(ada)
    texts = [
        "你好，世界。" * 9,
        unicodedata.normalize("NFD", "Tiếng Việt rất đẹp. " * 5),
        "🎉👍🏽👨‍👩‍👧❤️ " * 9,
        "\x1b[2J\x07END",
    ]
    for text in texts:
        bob.run("send", "ada", text)
    for columns, rows in ((80, 24), (120, 40), (51, 30)):
        screen.tmux("resize-window", "-x", str(columns), "-y", str(rows))
        eventually(lambda c=columns: cells(screen.text.splitlines()[0]) == c - 1, "the title fills the width")
        screen.shows(r"\\u\{1b\}\[2J\\u\{7\}END")
        shown = screen.text
        assert len({cells(line.split("│")[0]) for line in shown.splitlines()[1:-3]}) == 1
        assert (shown.count("世"), shown.count("🎉")) == (9, 9)
    screen.type("中文é")
    eventually(lambda: screen.format("cursor_x") == "7", "the cursor stands after the text")
    screen.tmux("resize-window", "-x", "10", "-y", "3")
    screen.shows("> 中文é")


def test_the_terminal_is_restored_on_every_way_out(pair):
    ada, _ = pair
    screen = Screen(ada, "stty -g > ~/before")
    ways = [["C-c"], ["C-d"], ["/quit", "Enter"], "TERM", "HUP", "SEGV", "stop", ["C-z"]]
    for number, way in enumerate(ways):
        screen.enter("sh -c 'echo $$ > ~/pid; exec earshot'")
        screen.shows("Earshot: ada")
        assert screen.format("alternate_on") == "1"
        if way == "stop":
            ada.run("stop")
        elif isinstance(way, str):
            ada.host.run(f"kill -{way} $(cat ~/pid)")
        else:
            screen.press(*way)
        eventually(lambda: screen.format("alternate_on") == "0", f"the screen is left after {way}")
        screen.shows(r"^\$$\s*\Z")
        screen.enter(f"stty -g | cmp - ~/before && clear && echo restored $(({number}))")
        screen.shows(f"restored {number}")
    screen.enter("fg")
    screen.shows("Earshot: ada")


def test_draw_and_guess_keeps_its_secret_and_survives_restarts(pair):
    ada, bob = pair
    events, drawer, guesser = bob.watch(), Screen(ada), Screen(bob)
    drawer.shows(r"bob \| connected")
    drawer.enter("/draw")
    word = drawer.shows(r"Draw: (\w+) .* 300 ink")[1]
    drawer.press("Space", *["Right"] * 10, "Space")
    drawer.shows("279 ink")
    drawer.type("\x1b[<0;3;5M\x1b[<32;64;5M\x1b[<32;64;16M\x1b[<32;3;16M\x1b[<0;3;16m")
    drawer.shows("No ink is left")
    drawer.press("Enter")
    guesser.shows("what has ada drawn")
    guesser.press("C-o")
    guesser.shows(f"{len(word)} letters")
    guesser.shows("⠤{40}")

    drawer.press("C-c")
    drawer.lacks("Earshot: ada")
    ada.crash()
    guesser.enter("/guess zeppelin")
    ada.start()
    guesser.shows('Not "zeppelin"')
    drawer.enter("earshot")
    drawer.shows(r"bob \| connected")
    drawer.enter("/draw")
    drawer.shows(f"Draw: {word} .* 100 ink")
    drawer.press("Space", "Down", "Down", "Enter")
    eventually(lambda: len({event["state"]["picture"] for event in events.all("card")}) == 3, "the picture has grown")
    told = [[event["caption"], *event["state"].values()] for event in events.all("card")]
    assert word not in json.dumps(told).replace('"', " ").split()

    bob.crash()
    guesser.lacks("Earshot: bob")
    guesser.enter("earshot")
    guesser.shows("Earshot: bob")
    guesser.enter("no idea at all")
    guesser.enter("kazoo?")
    guesser.shows(r'you: kazoo\?\n.*\* Game, ada: Not "kazoo"')
    drawer.shows("more ink")
    guesser.enter(f"A {word.upper()}")
    for screen in (drawer, guesser):
        screen.shows(rf": A {word.upper()}\n.*\* Game, ada: bob guessed it: {word}!")
    assert len(ada.history(bob)) == 4


def test_the_keypad_and_every_form_of_the_cursor_keys_work(pair):
    ada, bob = pair
    screen = Screen(ada, "earshot chat bob")
    screen.shows(r"bob \| connected")
    screen.press("KP4", "KP2", "KPEnter")
    screen.shows("✓ you: 42")
    # As a terminal sends them that stays in the keypad's application mode, or is not what TERM says.
    screen.type("one three\x1b[1;5Dtwo \x1b[H\x1bOq\x1bOn\x1b[8~\x1bOk\x1bOz\x1bOM")
    screen.shows(r"✓ you: 1\.one two three\+$")
    assert [message["text"] for message in bob.history(ada)] == ["42", "1.one two three+"]


def test_the_chat_comes_back_whole_from_any_way_of_stopping_it(pair):
    ada, _ = pair
    screen = Screen(ada, "earshot chat bob &")
    eventually(lambda: ada.host.succeeds("ps -o stat= -C earshot | grep -q T"), "it waits for the terminal")
    assert screen.format("alternate_on") == "0"
    pid = ada.host.run("ps -o pid=,stat= -C earshot | grep T").out.split()[0]
    for number, signal in enumerate(["TSTP", "STOP", "TSTP"]):
        screen.enter("fg")
        screen.shows(r"bob \| connected")
        screen.press(f"KP{number}", "KPEnter")
        screen.shows(f"✓ you: {number}$")
        ada.host.run(f"kill -{signal} {pid}")
        screen.shows("Stopped")
        assert signal == "STOP" or screen.format("alternate_on") == "0"
        screen.enter("clear")
        screen.lacks("Stopped")
    screen.enter("kill %1")
    eventually(lambda: not ada.host.succeeds(f"test -e /proc/{pid}/exe"), "a stopped chat can be ended")


def test_times_follow_a_change_of_the_time_zone(pair):
    ada, bob = pair
    zones = "/usr/share/zoneinfo"
    ada.host.run(f"mount --bind {zones}/UTC /etc/localtime", root=True)
    bob.run("send", "ada", "hello")
    screen = Screen(ada, "earshot chat bob")
    hour = int(screen.shows(r"(\d\d):\d\d   bob: hello")[1])
    ada.host.run(f"mount --bind {zones}/Asia/Tokyo /etc/localtime", root=True)
    screen.shows(rf"{(hour + 9) % 24:02}:\d\d   bob: hello")
