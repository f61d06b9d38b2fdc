"""Picking, finding and copying messages, and files in the conversation, through tmux."""

import base64
import re

from earshot import Earshot
from lab.host import eventually
from meshes import form_room
from screen import Screen, fake_program, put_picture
from transfers import DOWNLOADS, MIB, downloads, make_file, throttle


def test_a_picked_message_is_answered_edited_and_deleted(pair):
    ada, bob = pair
    bob.run("send", "ada", "lunch?")
    screen = Screen(ada, "earshot chat bob")
    screen.shows("bob: lunch")
    screen.press("C-s")
    screen.shows(r"\d\d>  bob: lunch")
    screen.press("d")
    screen.shows("only its author")
    screen.press("+", "1")
    screen.shows("👍 you")
    screen.press("C-s", "r")
    screen.shows("Replying to bob: lunch")
    screen.enter("at nooon")
    screen.shows(r"╭ bob: lunch\?\n.*✓ you: at nooon")

    screen.type("half a line")
    screen.press("C-s", "e", "BSpace", "BSpace")
    screen.enter("n")
    screen.shows(r"✓ you: at noon \(edited\)")
    screen.shows("^> half a line$")
    question, answer = bob.history(ada)
    assert (answer["text"], answer["reply_to"], question["reactions"][0]["emoji"]) == ("at noon", question["id"], "👍")
    screen.press("C-s", "d")
    screen.shows('Delete "at noon" for everybody')
    screen.press("C-y")
    screen.shows(r"✓ you: \(deleted\)")
    assert bob.history(ada)[1]["deleted"]

    screen.press("C-u")
    screen.enter("/nosuch thing")
    screen.shows("there is no /nosuch")
    screen.enter("/me waves")
    screen.shows(r"✓ \* you waves")
    assert "* ada waves" in bob.run("history", "ada").out
    form_room(bob, ada)
    screen.enter("/msg +team on my way")
    screen.enter("/nick Ada L")
    screen.shows("Earshot: Ada L")
    eventually(lambda: [entry["text"] for entry in bob.json("history", "+team")] == ["on my way"], "it arrives")


def test_a_search_jumps_to_each_hit_which_can_be_copied_and_clicked(pair):
    ada, bob = pair
    url = "https://maps.example/" + "path/" * 20 + "end"
    bob.run("send", "ada", f"the Café is at\t{url}.\x1b[201~")
    bob.host.run("(seq 200; echo cafe again; seq 200) | earshot send ada --lines")
    screen = Screen(ada, "earshot chat bob")
    screen.shows("bob: 200")
    output = screen.record()
    screen.enter("/search CAFE")
    screen.shows(r"bob: 200\n.*>  bob: cafe again\n.*bob: 1$")
    screen.press("n")
    screen.shows(">  bob: the Café is at")
    screen.press("n")
    screen.shows("no older match")
    screen.press("c")
    copied = eventually(lambda: re.search("\x1b]52;c;(.*?)\x07", output()), "it is copied")[1]
    assert base64.b64decode(copied).decode() == f"the Café is at\t{url}.\\u{{1b}}[201~"
    links = re.findall(r"\x1b]8;id=\d+;(.*?)\x1b\\(.*?)\x1b]8;;", output())
    assert {target for target, _ in links} == {url}
    assert url in "".join(text for _, text in links) and all(text != url for _, text in links)

    screen.press("F2")
    screen.lacks("CHATS")
    screen.press("Escape")
    screen.shows(r"^\d\d:\d\d   bob: 200")


def test_dragged_files_stay_in_the_conversation_and_only_a_contacts_picture_is_decoded(pair):
    ada, bob = pair
    opened = fake_program(bob.host, "xdg-open")
    bob.configure(accept_files="contacts")
    ada.host.run("mkdir 'my pics'; echo > \"it's\"; echo > a.txt; echo > b.txt")
    put_picture(ada.host, "'my pics/flag.png'")
    adas = Screen(ada, "earshot chat bob")
    adas.shows(r"bob \| connected")
    adas.enter(r"/file 'it'\''s' *.txt")
    eventually(lambda: downloads(bob) == ["a.txt", "b.txt", "it's"], "all three arrive")
    adas.paste("file:///run/home/my%20pics/flag.png\n")
    adas.shows("Send flag.png to bob")
    adas.press("C-y")
    adas.shows(r"✓ you: \[file\] flag.png")
    adas.shows("^>$")

    bobs = Screen(bob, "TERM=tmux-256color earshot chat ada", rows=40)
    bobs.shows(r"ada: \[file\] it's")
    bobs.shows("saved as .*flag.png")
    eventually(lambda: ";5;196m" in bobs.tmux("capture-pane", "-pe"), "the picture's red shows")
    bobs.press("C-o")
    assert eventually(opened, "it is opened") == [f"{DOWNLOADS}/flag.png"]

    cy = Earshot(ada.host, profile="cy")
    ada.befriend(cy)
    form_room(ada, bob, cy)
    bob.run("room", "accept-files", "team", "on")
    decoded = fake_program(bob.host, "chafa")
    for user in (cy, ada):
        put_picture(user.host, f"{user.name}.png")
        user.run("send-file", "+team", f"{user.name}.png", "--no-wait")
        eventually(lambda u=user: f"{u.name}.png" in downloads(bob), "it is saved")
    bobs.press("C-c")
    bobs.enter("PATH=~/bin:$PATH TERM=tmux-256color earshot chat +team")
    bobs.shows("ROOMMATES.*\n  cy")
    eventually(decoded, "the decoder runs")
    bobs.enter("seen")
    bobs.shows("you: seen")
    assert [call.split("/")[-1] for call in decoded()] == ["ada.png"]
    assert "in +team" in bob.run("peers").out


def test_a_transfer_that_stands_still_says_so(lab, pair):
    ada, bob = pair
    bob.configure(accept_files="contacts")
    throttle(ada.host, "8mbit")
    ada.run("send-file", "bob", make_file(ada.host, "big", 50 * MIB), "--no-wait")
    for user in pair:
        eventually(
            lambda u=user: any(file["done_bytes"] and not file["stalled"] for file in u.json("files")), "it moves"
        )
    lab.set_wifi(bob.host, working=False)
    for user in pair:
        eventually(lambda u=user: "stalled, " in u.run("files").out, f"{user.name} is told")
    Screen(bob).shows(r"big from ada.* stalled, \d+%")


def test_a_pipe_into_a_program_ends_although_its_input_is_a_terminal(pair):
    ada, bob = pair
    screen = Screen(bob, "earshot pipe --listen | tar xv; echo ended $?")
    screen.shows("Waiting for a contact")
    ada.host.run("echo > notes; tar c notes | earshot pipe bob", timeout=20)
    screen.shows("^notes\nended 0")
    screen.enter("clear; earshot pipe --listen")
    screen.shows(r"\AWaiting for a contact")
    sender = Screen(ada, "echo hello | earshot pipe bob; echo ended $?")
    screen.shows("ada has finished. Ctrl-D")
    sender.shows("bob has all that you sent")
    screen.press("C-d")
    sender.shows("ended 0")
