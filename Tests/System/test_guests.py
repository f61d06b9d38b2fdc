"""The guest page's server and commands, with a guest that needs no browser."""

import hashlib
import json
import re
import ssl
import time

import pytest

from earshot import Earshot
from guests import Guest
from lab.host import eventually
from meshes import form_room
from packages import built
from screen import Screen
from transfers import DOWNLOADS, GIB, downloads

ID = "0123456789abcdef"


def open_link(user, *arguments):
    return user.json("guest", "open", *arguments)["url"]


def listens(user):
    return user.host.succeeds("ss -Hltn sport = 47480 | grep -q .")


def test_a_guest_is_let_in_chats_and_is_ended(lab, ada):
    assert not listens(ada)
    events, url = ada.watch(), open_link(ada)
    assert re.fullmatch(r"http://198\.51\.100\.1:47480/[\w-]{22}/", url) and open_link(ada) == url
    assert "microhttpd" not in ada.host.run(f"cat /proc/{ada.start()}/maps").out
    kim = Guest(lab, url)
    assert kim.post("let me in").status == 403
    assert [kim.ask("knock", name).status for name in (b" ", b"a\x1b[2J", b"ada (admin)", b"x" * 41)] == [400] * 4
    for _ in range(2):
        kim.ask("knock", b" Kim ").json()
    knock = events.wait_for("invitation", guest=True, code=kim.news()["code"])
    assert (knock["from"], len(events.all("invitation"))) == ("Kim (guest)", 1)
    assert ada.run("accept", "kim", "--code", "000000", check=False).status == 1
    assert "Kim (guest) is in" in ada.run("accept", "kim").out

    for _ in range(2):
        kim.post("hello <b>", ID).json()
    events.wait_for("message", text="hello <b>", via="guest", **{"from": "Kim (guest)"})
    assert ada.run("send", "kim", "welcome", "--id", "w", "--timeout", "0.2", check=False).status == 4
    assert kim.texts() == ["hello <b>", "welcome"]
    assert [entry["status"] for entry in ada.json("history", "kim")] == ["received", "delivered"]
    ada.run("edit", "w", "welcome!", "--no-wait")
    assert kim.texts() == ["hello <b>", "welcome!"]
    ada.run("delete", "w", "--no-wait")
    assert [(entry["text"], entry["isDeleted"]) for entry in kim.read()][1] == ("", True)

    namesake, unwanted = Guest(lab, url), Guest(lab, url)
    namesake.ask("knock", b"kim").json()
    unwanted.ask("knock", b"lee").json()
    ada.run("accept", "kim 2")
    ada.run("decline", "lee")
    assert (namesake.texts(), unwanted.news()["standing"]) == ([], "declined")
    assert [guest["name"] for guest in ada.json("guest", "list")] == ["Kim (guest)", "kim 2 (guest)"]

    ada.run("send", "kim", "never fetched", "--no-wait")
    ada.run("guest", "remove", "kim")
    assert (kim.news()["standing"], kim.post("still here?").status) == ("ended", 403)
    assert ada.json("history", "kim")[-1]["status"] == "failed"
    ada.run("guest", "close")
    assert not listens(ada) and ada.json("guest", "list") == []


def test_a_link_and_its_guests_outlive_a_crash_but_not_its_expiry(lab, ada):
    kim = Guest(lab, open_link(ada)).join("kim", ada)
    kim.post("before", ID).json()
    kim.upload("half", b"abc", size=6, identifier=ID).json()
    ada.crash()
    eventually(lambda: not listens(ada), "the page ends with the service")
    pid = ada.start()
    kim.post("before", ID).json()
    assert kim.upload("half", b"", size=6, identifier=ID).json()["offset"] == 3
    ada.host.run(f"kill -KILL $(pgrep -P {pid})")
    eventually(lambda: "started again" in ada.run("log").out and listens(ada), "the page is started again")
    assert kim.texts() == ["before"]
    open_link(ada, "--expires", "1")
    eventually(lambda: not listens(ada), "the link expires")
    assert ada.json("guest", "list") == [] and downloads(ada) == []


def test_in_a_room_a_guest_is_marked_and_sees_only_what_follows(lab, pair):
    ada, bob = pair
    form_room(ada, bob)
    ada.configure(accept_files="contacts")
    bob.configure(accept_files="contacts")
    bob.run("send", "+team", "secret", "--id", "old")
    bob.host.run("echo old > old.txt && earshot send-file +team old.txt")
    card = bob.json("card", "+team", "--caption", "secret")["id"]
    ada.run("alias", "bob", "secret name")
    ada.run("stop")
    bob.run("send", "+team", "written before, and late", "--no-wait")
    bob.host.run("echo old > secret.txt && earshot send-file +team secret.txt --no-wait")
    bob.run("stop")
    time.sleep(1.2)
    kim = Guest(lab, open_link(ada, "+team")).join("kim", ada)
    events = bob.watch()
    bob.run("send", "ada", "private")
    bob.run("send", "+team", "about that", "--reply", "old")
    bob.run("react", "old", "👍")
    bob.run("card", "+team", "--replace", card, "--caption", "still secret")
    eventually(lambda: "secret.txt" in downloads(ada), "the late file arrives")
    assert ada.run("alias", "kim", "bob", check=False).status == 2
    kim.post("hi all", ID).json()
    kim.post("hi all", ID).json()
    message = events.wait_for("message", text="hi all", room="team", guest_of=ada.json("status")["id"])
    assert message["from"] == "kim (ada's guest)" and message["from_id"] != message["guest_of"]
    assert re.search(r"kim \(ada's guest\)\S* \(has joined .* not encrypted", bob.run("history", "+team").out)
    assert "kim (your guest)" in ada.run("inbox").out
    assert ada.run("edit", message["id"], "forged", check=False).status == 2

    seen = kim.read()
    assert [(entry["from"], entry["text"]) for entry in seen[1:]] == [
        ("bob", "about that"),
        ("kim (ada's guest)", "hi all"),
    ]
    assert "secret" not in json.dumps(seen) and seen[2]["ownID"].endswith(ID)
    assert {kim.ask(f"{kind}/{key}").status for kind in ("file", "card") for key in range(12)} == {404}

    kim.upload("map.txt", b"north", size=5).json()
    eventually(lambda: downloads(bob) == ["kim (guest) - map.txt"], "Bob has the file")
    bob.host.run("echo new > new.txt && earshot send-file +team new.txt")
    assert kim.ask(f"file/{kim.read()[-1]['file']['key']}").body == b"new\n"
    ada.host.run("echo own > own.txt && earshot send-file +team own.txt")
    assert kim.ask(f"file/{kim.read()[-1]['file']['key']}").body == b"own\n"
    assert kim.texts()[3:] == ["map.txt", "new.txt", "own.txt"]
    kim.upload("half", b"a", size=2).json()
    ada.run("leave", "+team")
    assert kim.news()["standing"] == "ended" and not [name for name in downloads(ada) if name.startswith(".")]


def test_in_a_room_with_only_guests_a_tick_waits_for_their_pages(lab, ada):
    ada.run("room", "create", "class")
    kim, lee = (Guest(lab, open_link(ada, "+class")).join(name, ada) for name in ("kim", "lee"))
    kim.post("hello").json()
    ada.run("send", "+class", "taken back", "--id", "slip", "--no-wait")
    ada.run("outbox", "cancel", "slip")
    ada.run("send", "+class", "welcome", "--no-wait")
    assert lee.texts()[1:] == ["hello", "welcome"]
    assert [entry["to"] for entry in ada.json("outbox")] == ["kim (guest)"]


def test_files_stay_files_and_their_names_text(lab, ada):
    kim = Guest(lab, open_link(ada)).join("kim", ada)
    assert kim.upload("../../.x\r\ny.html", b"<scr", size=8, identifier=ID).json() == {"offset": 4, "isStored": False}
    assert kim.upload("x", b"<scr", size=8, offset=0, identifier=ID).status == 503
    for _ in range(2):
        assert kim.upload("../../.x\r\ny.html", b"ipt>", size=8, offset=4, identifier=ID).json()["isStored"]
    # As a crash leaves it between naming a file and recording that.
    other, parts = ID[::-1], f"{DOWNLOADS}/.earshot-guest-{kim.news()['idPrefix']}.part"
    ada.host.run(f"mkdir {parts}; printf {DOWNLOADS}/empty > {parts}/{kim.news()['idPrefix']}{other}.name")
    ada.host.run(f"touch {DOWNLOADS}/empty")
    kim.upload("empty", b"", size=0, identifier=other).json()
    assert downloads(ada) == ["empty", "x__y.html"]
    assert ada.host.run(f"cat {DOWNLOADS}/x__y.html").out == "<script>"

    ada.host.run("echo '<svg/>' > 'a\"; b.svg'; mkdir -p tree/a; echo 1 > changed; echo 1 > p.png")
    sending = ada.spawn("send-file", "kim", '/run/home/a"; b.svg')
    eventually(lambda: len(kim.read()) == 3, "the file is listed")
    key = kim.read()[-1]["file"]["key"]
    assert kim.ask(f"image/{key}").status == 415 and sending.status is None
    answer = kim.ask(f"file/{key}")
    assert answer.headers["Content-Disposition"] == "attachment; filename*=UTF-8''a%22%3b%20b.svg"
    assert (answer.headers["Content-Type"], answer.body) == ("application/octet-stream", b"<svg/>\n")
    assert "sandbox" in answer.headers["Content-Security-Policy"] and sending.wait() == 0
    rest = kim.ask(f"file/{key}", Range="bytes=4-", If_Range=answer.headers["ETag"])
    assert (rest.status, rest.body) == (206, b"/>\n")

    assert "zip" in ada.run("send-file", "kim", "/run/home/tree", check=False).err
    ada.host.run("earshot send-file kim changed p.png --no-wait && echo private > changed")
    changed, picture = (entry["file"]["key"] for entry in kim.read()[-2:])
    assert kim.ask(f"file/{changed}").status == 410
    assert kim.ask(f"image/{picture}").headers["Content-Type"] == "image/png"
    other = Guest(lab, kim.link.geturl()).join("lee", ada)
    assert other.ask(f"file/{key}").status == 404


def test_a_full_disk_refuses_an_upload_with_the_reason(lab, ada):
    kim = Guest(lab, open_link(ada)).join("kim", ada)
    ada.host.run(f"mkdir -p {DOWNLOADS} && mount -t tmpfs -o size=4m,uid=nobody small {DOWNLOADS}", root=True)
    with pytest.raises(ConnectionError):
        kim.upload("film", bytes(8 << 20), size=8 << 20, identifier=ID)
    assert kim.upload("film", b"", size=8 << 20, identifier=ID).status == 507


def test_requests_from_elsewhere_and_past_the_limits_are_refused(lab, ada):
    kim = Guest(lab, open_link(ada)).join("kim", ada)
    page = kim.ask("")
    assert "default-src 'none'; script-src 'self'" in page.headers["Content-Security-Policy"]
    assert kim.cookie in page.headers["Set-Cookie"] and "HttpOnly" in page.headers["Set-Cookie"]
    assets = set(re.findall(r'(?:src|href)="(.*?)"', page.body.decode()))
    answers = [kim.ask(name) for name in assets]
    assert {answer.status for answer in answers} == {200}
    assert sum(len(answer.body) for answer in [page, *answers]) < 100_000

    assert kim.ask("/").status == kim.ask(f"/{'A' * 22}/").status == kim.ask("../../etc/passwd").status == 404
    assert kim.ask("", Host="rebound.example:47480").status == 421
    for origin in (None, "null", "http://198.51.100.1:47481"):
        assert kim.ask(f"message/{ID}", b"x", Origin=origin).status == 403
    assert kim.ask("news", Cookie=None).status == 401
    assert kim.ask(f"message/{ID}", b"", Content_Length=str(GIB)).status == 413
    assert kim.upload("huge", b"", size=5 * GIB).status == kim.upload("less", b"", size=-1).status == 413
    assert kim.post("x", "../../x").status == 400
    largest = 2**63 - 1
    assert kim.ask(f"news?item={largest}&happening={largest}&event={largest}").json()["entries"] == []
    assert kim.texts() == []

    statuses = [kim.post(str(number)).status for number in range(130)]
    assert statuses[:99] == [200] * 99 and 429 in statuses
    assert len(kim.texts()) == statuses.count(200)
    knocks = [Guest(lab, kim.link.geturl()).ask("knock", b"crowd").status for _ in range(50)]
    assert knocks == [200] * 49 + [409]


def test_a_long_backlog_comes_whole_and_is_acknowledged(lab, ada):
    kim = Guest(lab, open_link(ada)).join("kim", ada)
    ada.host.run("seq 1000 | earshot send kim --lines --no-wait")
    assert kim.texts() == [str(number + 1) for number in range(1000)]
    assert ada.json("outbox") == []


def test_https_has_the_fingerprint_that_is_shown(lab, ada):
    link = ada.json("guest", "open", "--https")
    kim = Guest(lab, link["url"]).join("kim", ada)
    kim.post("hello").json()
    connection = kim.connect()
    assert isinstance(connection.sock, ssl.SSLSocket)
    assert hashlib.sha256(connection.sock.getpeercert(binary_form=True)).hexdigest() == link["fingerprint"]
    connection.close()


def test_the_chat_shows_the_code_and_lets_a_guest_in(lab, ada):
    screen = Screen(ada)
    screen.shows("Earshot: ada")
    screen.enter("/guest")
    screen.shows("plain HTTP")
    assert screen.text.count("█") > 100
    kim = Guest(lab, open_link(ada))
    kim.ask("knock", b"kim").json()
    screen.shows(r"kim \(guest\) asks from a browser")
    screen.press("C-y")
    screen.shows(r"kim \(guest\) \| connected")
    kim.post("hello").json()
    screen.shows(r"kim \(guest\): hello")
    screen.enter("welcome")
    eventually(lambda: kim.texts() == ["hello", "welcome"], "it arrives")
    screen.shows("✓ you: welcome")
    screen.enter("/guest close")
    screen.shows("Closed 1 link, with 1 guest")


def test_with_no_network_it_names_the_hotspot(namespaces):
    ada = Earshot(namespaces("ada").hosts[0])
    ada.host.run("ip link set wlan0 down", root=True)
    assert "--hotspot" in ada.run("guest", "open", check=False).err
    assert "NetworkManager" in ada.run("guest", "open", "--hotspot", check=False).err
    assert not listens(ada)


@pytest.mark.thorough
def test_the_program_that_the_page_offers_runs_and_offers_itself(lab):
    ada, bob = lab.hosts
    url = json.loads(ada.run(f"{built('dist')} guest open --json").out)["url"]
    visitor = Guest(lab, url)
    facts = visitor.ask("program").json()
    assert facts["sha256"] == hashlib.sha256(built("dist").read_bytes()).hexdigest()
    assert facts["sha256"] in ada.run(f"{built('dist')} guest list").out
    fetch = f"import urllib.request as r; r.urlretrieve('{url}program/{facts['name']}', 'got.run')"
    assert "█" in bob.run(f'python3 -c "{fetch}" && sh got.run guest open').out
    assert (
        "/run/home/.cache/earshot/program/lib/libmicrohttpd"
        in bob.run("cat /proc/$(pgrep -f 'guest serv[e]')/maps").out
    )
