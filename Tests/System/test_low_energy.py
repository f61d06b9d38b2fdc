"""With default settings and no Wi-Fi, laptops meet over LE, and use RFCOMM only where it is worth a prompt."""

import itertools
import time

import pytest

from bluez import (
    BLUEZ,
    OtherProgram,
    adapter_property,
    has_resolved_services,
    has_stored_bond_or_trust,
    set_adapter_property,
)
from earshot import Earshot, install
from lab import firewall
from lab.bluez import MockBlueZ
from lab.host import eventually
from lab.laptops import Laptops


@pytest.fixture
def users(laptops):
    laptops.set_wifi(laptops.hosts[1], working=False)
    return [Earshot(host) for host in laptops.hosts]


def open_agents(users, agent):
    running = [OtherProgram(user.host) for user in users]
    for desktop in running:
        desktop.perform("open-desktop-agent")
        if agent == "gone":
            desktop.perform("close-desktop-agent")
    return running


@pytest.mark.parametrize("agent", ["running", pytest.param("gone", marks=pytest.mark.thorough)])
def test_cold_start_needs_no_prompt_and_leaves_no_trace(laptops, users, agent):
    ada, bob = users
    running = open_agents(users, agent)
    radios = [laptops.activity(user.host) for user in users]
    bob.configure(accept="all")
    events = bob.spawn("watch", "--json")
    ada.host.run("earshot invite bob --yes && earshot send bob hello")
    assert '"via":"le"' in events.expect('"message"')[1]
    assert b"earshot/1" in laptops.air.overheard and b"hello" not in laptops.air.overheard

    assert "pairing the two machines once" in ada.reason(bob, "rfcomm")
    assert next(link["rssi"] for link in ada.links_to(bob) if link["kind"] == "le") is not None
    assert ada.json("ping", "bob", "--via", "le", "--count", "1")[0]["rtt_ms"] > 0
    # It gives bluetoothd two seconds, which an emulated laptop on a busy machine can miss.
    eventually(lambda: ada.run("doctor", check=False).status == 0, "doctor finds no fault")
    ada.run("stop")
    bob.crash()
    assert [desktop.prompts for desktop in running] == [0, 0]
    assert [radio.pairings for radio in radios] == [0, 0]
    for user in users:
        assert adapter_property(user.host, "Discoverable") == "false"
        assert not has_stored_bond_or_trust(user.host)


@pytest.mark.thorough
def test_a_refused_rfcomm_is_tried_once_and_the_chat_stays_on_le(laptops, users):
    ada, bob = users
    open_agents(users, "gone")
    ada.befriend(bob)
    notices = [user.spawn("chat", "--plain") for user in users]
    ada.configure(prefer="bluetooth")
    for user, other in (users, users[::-1]):
        eventually(lambda u=user, o=other: "did not allow it" in u.reason(o, "rfcomm"), "a remembered refusal", 90)
    assert all("pairing prompt" in chat.out + chat.err for chat in notices)
    ada.await_links(bob, le="active")
    radios = [laptops.activity(user.host) for user in users]
    ada.run("peers", "--wait", "5")
    ada.run("send", "bob", "still here")
    assert [radio.pages for radio in radios] == [0, 0]  # on Linux 7.2 the refusal also ends LE, which is dialled again


@pytest.mark.thorough
def test_preferring_bluetooth_moves_to_rfcomm_after_one_prompt(users):
    ada, bob = users
    running = open_agents(users, "running")
    ada.befriend(bob)
    ada.configure(prefer="bluetooth")
    ada.await_links(bob, rfcomm="active", le="standby")
    assert sum(desktop.prompts for desktop in running) == 1
    assert not any(has_stored_bond_or_trust(user.host) for user in users)


@pytest.mark.thorough
def test_paired_laptops_use_rfcomm_with_no_prompt(laptops, users):
    ada, bob = users
    agents = [user.host.spawn("exec bluetoothctl --agent NoInputNoOutput") for user in users]
    for agent in agents:
        agent.expect("Agent registered")
    set_adapter_property(bob.host, "Discoverable", "boolean:true")
    settings = OtherProgram(ada.host)
    settings.job.write("scan bredr\n")
    device = settings.job.expect("^found .*/dev_")[1].split()[1]
    settings.perform("stop-scan")
    ada.host.run(f"{BLUEZ} {device} org.bluez.Device1.Pair")
    assert has_stored_bond_or_trust(ada.host)
    set_adapter_property(bob.host, "Discoverable", "boolean:false")
    for agent in agents:
        agent.kill()

    running = open_agents(users, "running")
    ada.befriend(bob)
    ada.await_links(bob, rfcomm="active", le="standby")
    assert [desktop.prompts for desktop in running] == [0, 0]


@pytest.mark.thorough
def test_rfcomm_is_reached_beside_le_although_bluez_listed_the_services_before_earshot_ran(laptops, users):
    ada, bob = users
    addresses = {user: laptops.bluetooth_address(other.host) for user, other in (users, users[::-1])}
    for user, other in (users, users[::-1]):
        other.host.daemon("stop", "sound")  # or Earshot would have BlueZ forget the device, and its list
        set_adapter_property(other.host, "Discoverable", "boolean:true")
        user.configure(transports="rfcomm")
        assert "not running there" in user.run("connect", addresses[user], check=False).err
        user.run("stop")
        user.configure(transports="le,rfcomm")
        set_adapter_property(other.host, "Discoverable", "boolean:false")
    eventually(lambda: ":" not in ada.host.run("ls /sys/class/bluetooth").out, "the radios have parted")
    ada.befriend(bob)
    eventually(lambda: any(has_resolved_services(user.host, addresses[user]) for user in users), "BlueZ has browsed")
    ada.configure(prefer="bluetooth")
    ada.await_links(bob, 45, rfcomm="active", le="standby")


@pytest.mark.thorough
def test_a_peer_without_le_is_found_and_reached_over_rfcomm(users):
    ada, bob = users
    bob.configure(transports="tcp,rfcomm")
    ada.befriend(bob)
    ada.run("send", "bob", "hello")
    ada.await_links(bob, rfcomm="active")
    assert ada.json("ping", "bob", "--via", "rfcomm", "--count", "1")[0]["via"] == "rfcomm"
    assert adapter_property(bob.host, "Discoverable") == "true"
    bob.run("stop")
    assert adapter_property(bob.host, "Discoverable") == "false"


@pytest.mark.thorough
def test_three_laptops_all_reach_each_other(binaries):
    with Laptops("ada", "bob", "cy") as lab:
        install(binaries, lab.hosts)
        users = [Earshot(host) for host in lab.hosts]
        for user in users:
            lab.set_wifi(user.host, working=False)
            user.start()
        for one, other in itertools.combinations(users, 2):
            one.befriend(other)
        for one, other in itertools.permutations(users, 2):
            one.run("send", other.name, f"from {one.name}")
            one.await_links(other, le="active")


@pytest.mark.thorough
def test_an_idle_service_scans_little_and_dials_no_unrelated_device(laptops, users):
    ada, bob = users
    unrelated = OtherProgram(bob.host)
    for operation in ("le-serve", "rfcomm-serve", "discoverable"):
        unrelated.perform(operation)
    radio = laptops.activity(ada.host)
    ada.start()
    time.sleep(80)  # until it saves power
    assert radio.dials == 0
    radio = laptops.activity(ada.host)
    time.sleep(123)
    assert 0.01 < radio.share_of_time_scanning() <= 0.03
    events = ada.watch()
    time.sleep(54)
    events.job.kill()
    assert radio.share_of_time_scanning() > 0.035, "it scans more for somebody who is looking"
    ada.run("peers", "--wait", "12")
    assert radio.dials == 0


@pytest.mark.thorough
def test_a_stranger_is_let_go_stays_listed_and_is_dropped_when_it_stops(users):
    ada, bob = users
    bob.start()
    ada.await_state(bob, "nearby")
    eventually(lambda: ":" not in ada.host.run("ls /sys/class/bluetooth").out, "the radios have parted", 90)
    assert ada.state_of(bob) == "nearby"
    bob.crash()
    ada.await_state(bob, None, timeout=120)


@pytest.mark.thorough
def test_bluetooth_leads_to_wifi_where_discovery_cannot(laptops):
    ada, bob = map(Earshot, laptops.hosts)
    with firewall.block_multicast(bob.host), firewall.drop_incoming_tcp(bob.host):
        with firewall.isolate(bob.host):
            ada.befriend(bob)
            eventually(lambda: "does not answer" in ada.reason(bob, "tcp"), "links explains the silence")
            ada.run("send", "bob", "over Bluetooth")
            ada.await_links(bob, le="active", tcp="failed")
        ada.await_links(bob, timeout=15, tcp="active", le="standby")


def test_nothing_is_scanned_while_audio_plays_unless_somebody_waits(namespaces):
    host = namespaces("ada", daemons=("dbus",)).hosts[0]
    bluez, ada = MockBlueZ(host), Earshot(host)
    bluez.set_audio("active")
    ada.start()
    eventually(lambda: "audio plays" in (ada.transport("le")["reason"] or ""), "links explains the pause")
    assert bluez.scans() == []

    ada.run("peers", "--wait", "1")
    eventually(lambda: bluez.scans() and bluez.scans()[-1].stop, "the scan that was asked for has ended")
    asked = len(bluez.scans())
    bluez.set_audio("idle")
    eventually(lambda: len(bluez.scans()) > asked, "scanning resumes with the silence", 5)
    bluez.set_audio("active")
    eventually(lambda: bluez.scans()[-1].stop, "a running scan gives way", 1)
