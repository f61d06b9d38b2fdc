"""Programs written for Apple's API, as processes on hosts of their own."""

import json
import re
import subprocess

from earshot import ROOT, Earshot
from lab.host import eventually
from screen import Screen


def test_the_classic_chat_runs_over_bluetooth_alone(laptops):
    for host in laptops.hosts:
        laptops.set_wifi(host, working=False)
    ada, bob = (host.spawn(f"exec ExampleMultipeer {host.name}") for host in laptops.hosts)

    def shows(chat, line, times=1):
        eventually(lambda: chat.out.count(f"{line}\n") >= times, f"{line!r} is shown {times} times", 90)

    shows(ada, "found bob")
    ada.write("/peers\n/invite 1\n")
    shows(ada, "1: bob")
    shows(bob, "ada wants to chat: /accept or /decline")
    bob.write("/decline\n")
    shows(ada, "bob is not connected")
    ada.write("/invite bob\n")
    shows(bob, "ada wants to chat: /accept or /decline", times=2)
    bob.write("/accept\n")
    shows(ada, "bob is connected")
    shows(bob, "ada is connected")
    bob.write("/hide\nstill here \x1b[2J\n")
    shows(ada, "lost bob")
    shows(ada, "<bob> still here \ufffd[2J")
    bob.write("/show\n")
    shows(ada, "found bob", times=2)
    ada.write("goodbye\n/end\n")
    shows(bob, "<ada> goodbye\n* ada is not connected")


def test_archived_peers_meet_again_through_the_assistant_under_dispatch_main(lab):
    ada, bob = lab.hosts
    screen = Screen(Earshot(bob), "clear")
    identities = set()
    for answer in ("", "y", "YES"):
        screen.enter("clear; MultipeerProbe wait bob")
        screen.shows("id of bob")
        caller = ada.spawn("cd && exec MultipeerProbe call ada")
        screen.shows(r'"ada" wants to connect. Accept\? \[y/N\]')
        screen.enter(answer)
        if answer:
            for line in ("streamed: hello", "my ID is the sender's", r"\w+\.id: sent"):
                eventually(lambda line=line, caller=caller: re.search(line, caller.out), line)
                screen.shows(line)
        else:
            caller.expect("bob is notConnected")
        identities |= set(re.findall(r"id of .*", screen.text + caller.out))
        caller.kill()
        screen.press("C-c")
        screen.enter("clear")
        screen.lacks("id of bob")
    # Six processes gave each of the two peers one hash, and one archive.
    assert sorted(line.split(":")[0] for line in identities) == ["id of ada", "id of bob"]
    assert ada.run("stat -c %a .local/share/earshot-multipeer/*").out == "600\n"


def test_the_assistant_declines_without_a_terminal(lab):
    ada, bob = lab.hosts
    waiter = bob.spawn("cd && exec setsid -w MultipeerProbe wait bob")
    ada.spawn("cd && exec MultipeerProbe call ada").expect("bob is notConnected")
    eventually(lambda: "no terminal to ask on" in waiter.err, "it says why")


def test_on_another_system_the_product_leaves_the_module_out(tmp_path):
    (tmp_path / "Package.swift").write_text((ROOT / "Package.swift").read_text().replace("os(Linux)", "false"))
    dump = ["swift", "package", "dump-package"]
    package = json.loads(subprocess.run(dump, cwd=tmp_path, capture_output=True, check=True).stdout)
    (product,) = (each for each in package["products"] if each["name"] == "MultipeerConnectivity")
    (target,) = (each for each in package["targets"] if each["name"] in product["targets"])
    assert target["dependencies"] == [{"target": ["MultipeerConnectivity", {"platformNames": ["linux"]}]}]
