"""The guest page in real browsers. With SCREENSHOTS set to a folder, they leave their screenshots there."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from browsers import Chromium, Firefox, install_packages
from lab.host import eventually
from meshes import form_room
from screen import Screen, put_picture
from transfers import DOWNLOADS, MIB, checksum, downloads, make_file, throttle


@pytest.fixture
def shots(tmp_path):
    return Path(os.environ.get("SCREENSHOTS") or tmp_path)


def texts(user, chat):
    return [entry["text"] for entry in user.json("history", chat)]


def scan(printed, folder):
    """Reads the QR code off what a terminal shows, white on black."""
    install_packages("zbar-tools")
    lines = [line for line in printed.splitlines() if "█" in line or "▀" in line]
    rows = [[cell in lit for cell in line] for line in lines for lit in ("█▀", "█▄")]
    pixels = bytes(255 * cell for row in rows for _ in range(8) for cell in row for _ in range(8))
    (folder / "code.pgm").write_bytes(b"P5 %d %d 255\n" % (8 * len(rows[0]), 8 * len(rows)) + pixels)
    return subprocess.check_output(["zbarimg", "-q", "--raw", "--nodbus", folder / "code.pgm"], text=True).strip()


def test_a_phone_joins_a_room_chats_shares_a_photo_and_plays(lab, pair, shots, tmp_path):
    ada, bob = pair
    form_room(ada, bob)
    bob.configure(accept_files="contacts")
    url = scan(ada.run("guest", "open", "+team").out, tmp_path)
    phone = Chromium(lab, bob.host)
    phone.open(url)
    phone.shows(r"Not encrypted[\s\S]*Join \+team, as ada's guest")
    phone.screenshot(shots / "join.png")
    phone.join(url, "Kim", ada)
    bob.run("send", "+team", "Which carriage are you in?")
    phone.shows("bob\\s+Which carriage")
    phone.type("#text", "Number 7, by the window\n")
    phone.shows(r"by the window\s+\S.* ✓")
    put_picture(bob.host, "view.png")
    phone.type("#files", "/run/home/view.png")
    eventually(lambda: phone.evaluate("document.querySelector('#log img')?.naturalWidth") == 64, "the photo shows")
    eventually(lambda: downloads(bob) == ["Kim (guest) - view.png"], "Bob has it")
    ada.run("send", "+team", "On our way 👋")
    phone.screenshot(shots / "light.png")

    phone.click("#draw")
    word = phone.shows(r"Draw: (\w+)")[1]
    phone.stroke("#canvas", (-40, 40), (-40, -10), (0, -45), (40, -10), (40, 40), (-40, 40))
    phone.screenshot(shots / "easel.png")
    phone.click("#send-picture")
    eventually(lambda: "Draw and guess: what has Kim (guest) drawn?" in texts(bob, "+team"), "Bob has the picture")
    card = next(entry["card"] for entry in bob.json("history", "+team") if entry["card"])
    assert bob.json("card", "show", card)["state"]["picture"].strip("0")
    bob.run("send", "+team", "zeppelin")
    phone.shows('Not "zeppelin"')
    ada.run("send", "+team", word)
    phone.shows(f"ada guessed it: {word}!")
    phone.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark"}])
    phone.screenshot(shots / "dark.png")

    screen = Screen(bob, "earshot chat +team --plain")
    screen.enter("/draw 0,0 50,50")
    word = screen.shows(r"You are drawing: (\w+)")[1]
    phone.shows("Send one word to guess")
    phone.type("#text", f"{word}\n")
    phone.shows(rf"Kim \(guest\) guessed it: {word}!")

    markup = "<img src=x onerror=alert(1)><b>bold</b>" + "w" * 200
    bob.run("send", "+team", markup)
    bob.run("card", "+team", "--caption", "<i>Lunch?</i>", "--state", "<u>votes=1")
    phone.shows(re.escape(markup) + r"[\s\S]*<i>Lunch\?</i>\s+<u>votes")
    assert phone.evaluate("document.querySelector('#scroller').scrollWidth") <= 360
    nodes = phone.devtools("Accessibility.getFullAXTree")["nodes"]
    controls = [node for node in nodes if node.get("role", {}).get("value") in ("button", "textbox", "link", "image")]
    assert len(controls) >= 8 and all(node["name"]["value"] for node in controls)
    ada.run("guest", "remove", "kim")
    phone.shows("This chat has ended")
    phone.click("#again")
    phone.shows("Your name")
    assert phone.complaints() == []


@pytest.mark.thorough
def test_a_phone_that_sleeps_reloads_and_loses_the_wifi_loses_and_doubles_nothing(lab, ada, shots):
    phone = Chromium(lab, lab.hosts[1])
    phone.join(ada.json("guest", "open")["url"], "Kim", ada)
    sending = ada.spawn("send-file", "kim", make_file(ada.host, "répertoire.bin", MIB))
    phone.shows("répertoire.bin")
    phone.click("#log .bubble:last-child a")
    assert sending.wait() == 0
    # Over plain HTTP, Chromium holds it under a longer name until its user says to keep it.
    saved = "/run/home/saved/répertoire.bin*"
    digest = ada.host.run("cksum < répertoire.bin").out
    eventually(lambda: phone.host.run(f"cat {saved} | cksum").out == digest, "the browser saves it")

    source = make_file(phone.host, "film", 48 * MIB)
    throttle(phone.host, "80mbit")
    phone.type("#files", source)
    eventually(lambda: phone.evaluate("document.querySelector('#pending progress')?.value > 5e6"), "it moves")
    lab.set_wifi(phone.host, working=False)
    for text in ("one", "two"):
        phone.type("#text", f"{text}\n")
    ada.run("send", "kim", "meanwhile", "--no-wait")
    phone.shows(r"two\s+\S.* …")
    assert "✓" not in phone.text
    phone.screenshot(shots / "waiting.png")
    ada.crash()
    ada.start()
    lab.set_wifi(phone.host, working=True)
    phone.reload()
    eventually(lambda: downloads(ada) == ["film"], "the file is stored", 90)
    assert checksum(ada.host, f"{DOWNLOADS}/film") == checksum(phone.host, source)

    phone.devtools("Page.setWebLifecycleState", state="frozen")
    ada.run("send", "kim", "while asleep", "--no-wait")
    phone.devtools("Page.setWebLifecycleState", state="active")
    lab.set_wifi(phone.host, working=False)
    phone.type("#text", "three\n")
    phone.shows("Out of reach", timeout=40)
    lab.set_wifi(phone.host, working=True)
    phone.shows(r"three\s+\S.* ✓")
    eventually(lambda: ada.json("outbox") == [], "the page acknowledges everything")
    expected = ["meanwhile", "one", "two", "while asleep", "three"]
    assert texts(ada, "kim") == expected
    assert phone.evaluate("[...document.querySelectorAll('.text')].map((each) => each.textContent)") == expected
    assert phone.complaints() == []


@pytest.mark.thorough
def test_firefox_on_a_desktop_over_https(lab, ada, shots):
    browser = Firefox(lab, lab.hosts[1])
    browser.join(ada.json("guest", "open", "--https")["url"], "Lee", ada)
    assert "Not encrypted" not in browser.text and browser.evaluate("document.activeElement.id") == "text"
    browser.type("#text", "from Firefox\n")
    ada.run("send", "lee", "to Firefox")
    put_picture(browser.host, "view.png")
    browser.type("#files", "/run/home/view.png")
    eventually(lambda: browser.evaluate("document.querySelector('#log img')?.naturalWidth") == 64, "the photo shows")
    assert sorted(texts(ada, "lee")) == ["from Firefox", "to Firefox"]
    browser.click("#draw")
    browser.shows("Draw: ")
    browser.type("#canvas", " " + "\ue014" * 20)
    browser.click("#send-picture")
    browser.shows("what has Lee")
    browser.screenshot(shots / "firefox.png")
