"""Wi-Fi with no router, on desktops with the real NetworkManager and wpa_supplicant, and simulated radios."""

import json

import pytest

from direct import at_the_screen, await_no_trace, await_reason, random_file, wifi_connection
from earshot import Earshot, install
from lab.host import eventually
from lab.laptops import Laptops
from screen import Screen
from story import NumberedStream
from transfers import DOWNLOADS, checksum

# Each takes a minute or more, and on a busy machine NetworkManager's own time limits pass.
pytestmark = pytest.mark.thorough


@pytest.fixture
def pair(desktops):
    ada, bob = map(Earshot, desktops.hosts)
    at_the_screen(ada, bob)
    ada.befriend(bob)
    return ada, bob


def doctors_word(user):
    findings = user.host.run("systemd-run --user -qP $(command -v earshot) doctor --json", check=False).out
    return next(each["detail"] for each in json.loads(findings) if each["check"] == "direct-wifi")


def test_a_long_file_moves_to_a_network_of_its_own_which_a_crash_removes(pair):
    ada, bob = pair
    ada.configure(transports="tcp,le")
    source = random_file(ada.host, "long", 8_000_000)
    ada.run("send-file", "bob", source, timeout=240)
    assert checksum(bob.host, f"{DOWNLOADS}/long") == checksum(ada.host, source)
    sent = {link["kind"]: link["sent_bytes"] for link in ada.links_to(bob) if link["state"] != "failed"}
    assert sent["le"] > 100_000 and sent["tcp"] > 1_000_000
    hosts, guests = ada.json("direct"), bob.json("direct")
    assert (hosts["host"], guests["host"], guests["peers"][0]["name"]) == (True, False, "ada")
    assert hosts["network"] == guests["network"] == eventually(lambda: wifi_connection(bob), "Bob has joined")
    for host in (ada.host, bob.host):
        assert host.run("ls /etc/NetworkManager/system-connections; ip route show default", root=True).out == ""
        assert host.run("cat /proc/sys/net/ipv4/ip_forward /proc/sys/net/ipv6/conf/*/forwarding | sort -u").out == "0\n"
    ada.crash()
    await_no_trace(ada, bob)


def test_the_network_goes_when_only_chat_is_left(pair):
    ada, bob = pair
    chat = NumberedStream(bob, ada, pause=1)
    ada.run("send-file", "bob", random_file(ada.host, "long", 4_000_000), "--no-wait")
    chat.flow_until(5, via="tcp")
    chat.flow_until(5, via="le", timeout=150)
    chat.finish()
    await_no_trace(ada, bob)
    assert ada.json("files")[0]["status"] == "done" and ada.reason(bob, "direct") == ""


def test_the_chat_asks_answers_and_ends_it(pair):
    ada, bob = pair
    bob.configure(direct_wifi="ask")
    adas, bobs = Screen(ada, "earshot chat bob"), Screen(bob, "earshot chat ada")
    adas.shows("connected", 60)
    adas.enter("/direct bob")
    bobs.shows("ada asks for a direct Wi-Fi network", 60)
    bobs.press("C-y")
    adas.shows("Linked over direct Wi-Fi", 90)
    bobs.enter("/direct off")
    adas.shows("The direct Wi-Fi network has ended", 60)
    await_no_trace(ada, bob)
    assert "stopped answering" not in ada.reason(bob, "le")


def test_two_on_a_router_that_isolates_them_are_asked_and_get_it_back_however_it_ends(desktops, pair):
    ada, bob = pair

    def accept(user):
        questions = eventually(lambda: user.json("direct")["questions"], f"{user.name} is asked", 90)
        assert [question["displaced"] for question in questions] == ["lab"] and wifi_connection(user) == "lab"
        user.run("direct", "accept")

    with desktops.router() as router:
        router.isolate_clients()
        for host in desktops.hosts:
            host.join_router()
        eventually(lambda: 'you are asked before it leaves "lab"' in doctors_word(ada), "the doctor says so")
        sending = ada.spawn("send-file", "bob", random_file(ada.host, "long", 12_000_000))
        accept(ada)
        accept(bob)
        assert sending.wait(240) == 0 and 'You would be off "lab"' in sending.err
        assert bob.json("direct")["displaced"] == "lab"
        bob.run("direct", "off")
        await_no_trace(ada, bob, back_on="lab")

        for end in (bob.crash, ada.crash, lambda: ada.run("stop"), ada.host.suspend):
            for user, other in ((ada, bob), (bob, ada)):
                user.await_state(other, "connected", timeout=120)
            asking = ada.spawn("direct", "bob")
            accept(bob)
            assert asking.wait(120) == 0, asking.err
            end()
            await_no_trace(ada, bob, back_on="lab", timeout=180)

        ada.await_state(bob, "connected", timeout=120)
        asking = ada.spawn("direct", "bob")
        eventually(lambda: bob.succeeds("direct", "decline"), "Bob is asked", 90)
        assert (asking.wait(), "said no" in asking.err) == (3, True)
        assert [wifi_connection(user) for user in pair] == ["lab", "lab"]

        asking = ada.spawn("direct", "bob")
        accept(bob)
        assert asking.wait(120) == 0, asking.err
        bob.host.run("nmcli connection clone lab office && nmcli --wait 0 connection up office", root=True)
        await_no_trace(bob, back_on="office")


@pytest.mark.parametrize(
    "fault, words",
    [
        ("systemctl stop NetworkManager", "NetworkManager does not answer"),
        ("nmcli radio wifi off", "Wi-Fi is switched off"),
        ("rfkill block wifi", "Wi-Fi is switched off"),
        ("nmcli device set wlan0 managed no", "no usable Wi-Fi adapter"),
    ],
)
def test_a_radio_that_cannot_be_used_is_named_and_left_alone(pair, fault, words):
    ada, bob = pair
    bob.host.run(fault, root=True)
    state = "rfkill -n -o TYPE,SOFT | grep wlan; systemctl is-active NetworkManager; true"
    before = eventually(lambda: words in doctors_word(bob) and bob.host.run(state).out, "the doctor says so")
    ada.run("send-file", "bob", random_file(ada.host, "long", 1_200_000), timeout=180)
    assert f"{words} on the other side" in ada.reason(bob, "direct")
    assert f"{words} on this machine" in bob.reason(ada, "direct")
    assert bob.host.run(state).out == before
    await_no_trace(ada)


def test_a_service_outside_the_session_is_refused_as_over_ssh(pair):
    ada, bob = pair
    ada.run("autostart", "off")
    ada.run("stop")
    refused = ada.run("direct", "bob", check=False)
    assert (refused.status, "as it does over SSH" in refused.err) == (1, True), refused.err
    assert "as it does over SSH" in ada.run("doctor", check=False).out


def test_a_join_that_times_out_is_tried_once(desktops, pair):
    ada, bob = pair
    desktops.set_wifi(bob.host, working=False)
    since = ada.host.run("date +%s").out.strip()
    ada.run("send-file", "bob", random_file(ada.host, "long", 4_000_000), timeout=300)
    assert "joining the network has timed out on the other side" in ada.reason(bob, "direct")
    await_no_trace(ada, bob)
    journal = ada.host.run(f"journalctl -u NetworkManager --since @{since}", root=True).out
    assert journal.count("connection-add-activate") == 1


def test_when_the_hosts_wifi_goes_the_file_ends_over_bluetooth(desktops, pair):
    ada, bob = pair
    ada.run("direct", "bob")
    desktops.set_wifi(ada.host, working=False)
    ada.run("send-file", "bob", random_file(ada.host, "long", 2_000_000), timeout=240)
    await_reason(ada, bob, "network")
    await_no_trace(ada, bob)


def test_a_third_joins_the_network_that_stands(binaries):
    names = ("ada", "bob", "cy")
    with Laptops(*names, desktops=names) as lab:
        install(binaries, lab.hosts)
        ada, bob, cy = users = [Earshot(host) for host in lab.hosts]
        at_the_screen(*users)
        ada.befriend(bob)
        bob.befriend(cy)
        network = ada.json("direct", "bob")["network"]
        cy.run("send-file", "bob", random_file(cy.host, "long", 6_000_000), timeout=300)
        assert [(status["network"], status["host"]) for status in (user.json("direct") for user in users)] == [
            (network, user is ada) for user in users
        ]
        ada.run("direct", "off")
        await_no_trace(*users)


def test_a_hotspot_takes_a_phone_to_the_guest_page_and_leaves_no_trace(desktops):
    ada, phone = map(Earshot, desktops.hosts)
    at_the_screen(ada)
    printed = ada.run("guest", "open", "--hotspot", timeout=180).out
    link = ada.json("guest", "open", "--hotspot")
    name, password = link["hotspot"]["name"], link["hotspot"]["password"]
    assert printed.index("█") < printed.index(password) < printed.rindex("█") < printed.index(link["url"])
    join = f"nmcli device wifi list --rescan yes && nmcli device wifi connect {name} password {password}"
    eventually(lambda: phone.host.run(join, root=True, check=False, timeout=120).status == 0, "the phone joins", 240)
    fetch = f"import urllib.request as r; print(r.urlopen('{link['url']}').read().decode())"
    assert "Ask to join" in phone.host.run(f'python3 -c "{fetch}"').out
    phone.host.run(f"nmcli connection delete {name}", root=True)
    ada.run("guest", "close")
    await_no_trace(ada)
