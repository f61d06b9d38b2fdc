"""Beside a desktop's sound server, LE starts no pairing and holds its link, on Debian 12 and 13 and between them."""

import time

import pytest

from bluez import OtherProgram, PairingAgent, has_stored_bond_or_trust, plant_bond, stored_devices
from earshot import Earshot
from lab.host import eventually
from lab.preload import die_after_block

thorough = pytest.mark.thorough
BLUEZ_FORGETS_AFTER = 30


def offline_users(lab):
    lab.set_wifi(lab.hosts[1], working=False)
    return [Earshot(host) for host in lab.hosts]


def hold_a_quiet_link(lab, dialling):
    users = offline_users(lab)
    dialler, acceptor = users[dialling], users[1 - dialling]
    radios = [lab.activity(host) for host in lab.hosts]
    dialler.configure(visible="no")  # so nobody can dial it
    dialler.befriend(acceptor)
    events = dialler.watch()
    disconnections = radios[0].disconnections
    for user in users:
        user.run("peers", "--wait", "4")
    # BlueZ drops a device that it does not mean to keep once its adverts have stopped for long enough.
    acceptor.configure(visible="no")
    end = time.monotonic() + BLUEZ_FORGETS_AFTER + 8
    while time.monotonic() < end:
        acceptor.run("send", dialler.name, "still here")
        time.sleep(4)
    assert [radio.pairings for radio in radios] == [0, 0]
    assert radios[0].disconnections == disconnections
    assert {message["via"] for message in events.all("message")} == {"le"}
    for host in lab.hosts:
        assert not has_stored_bond_or_trust(host) and "Blocked=true" not in stored_devices(host)


@thorough
def test_between_laptops(laptops):
    hold_a_quiet_link(laptops, dialling=0)


def test_between_desktops(desktops):
    hold_a_quiet_link(desktops, dialling=0)
    assert [host.prompts for host in desktops.hosts] == [0, 0]


@thorough
@pytest.mark.parametrize("dialling", [0, 1], ids=["the desktop dials", "the laptop dials"])
def test_between_one_of_each(one_of_each, dialling):
    hold_a_quiet_link(one_of_each, dialling)
    assert one_of_each.hosts[0].prompts == 0


def meet_again_after_rfcomm(lab):
    """Over RFCOMM, BlueZ learns of the peer's MIDI service, and from then on wants an LE connection of its own."""
    ada, bob = offline_users(lab)
    ada.befriend(bob)
    ada.configure(prefer="bluetooth")
    for user, other in ((ada, bob), (bob, ada)):
        user.await_links(other, rfcomm="active", le="standby")
    time.sleep(5)  # the side that was called reads the services a little later
    ada.configure(prefer="auto")
    radios = [lab.activity(host) for host in lab.hosts]
    for seconds_apart in (2, 25):  # LE alone ends, and then both
        lab.set_bluetooth(ada.host, bob.host, in_range=False)
        time.sleep(seconds_apart)
        lab.set_bluetooth(ada.host, bob.host, in_range=True)
        eventually(lambda: ada.succeeds("ping", "bob", "--via", "le", "--count", "1"), "LE is back", 60)
        time.sleep(5)
        assert [radio.pairings for radio in radios] == [0, 0]


@thorough
def test_laptops_that_have_used_rfcomm(laptops):
    meet_again_after_rfcomm(laptops)


@thorough
def test_desktops_that_have_used_rfcomm(desktops):
    meet_again_after_rfcomm(desktops)


@thorough
def test_the_lab_does_start_pairing_after_a_plain_dial(laptops):
    """Otherwise the scenarios above would prove nothing."""
    radios = [laptops.activity(host) for host in laptops.hosts]
    ada, bob = map(OtherProgram, laptops.hosts)
    bob.perform("le-serve")
    ada.job.write(f"le-dial {laptops.bluetooth_address(laptops.hosts[1])}\n")
    eventually(lambda: any(radio.pairings for radio in radios), "pairing begins")


@thorough
def test_a_crash_while_the_device_is_being_kept_leaves_it_unblocked(laptops):
    ada, bob = offline_users(laptops)
    bob.start()
    die_after_block(ada.host)
    ada.configure(visible="no")
    assert ada.spawn("daemon").wait(90) in (-9, 137)
    eventually(lambda: "Blocked=false" in stored_devices(ada.host), "BlueZ keeps Bob's device, unblocked")


@thorough
def test_a_device_that_the_user_has_blocked_stays_blocked(laptops):
    ada, bob = offline_users(laptops)
    address = laptops.bluetooth_address(bob.host)
    bob.start()
    settings = OtherProgram(ada.host)
    settings.job.write("scan le\n")
    settings.job.expect("^found .*/dev_")
    ada.host.run(f"bluetoothctl block {address}")
    ada.configure(transports="le")
    assert "bluetoothctl unblock" in ada.run("connect", address, check=False).err
    assert "Blocked=true" in stored_devices(ada.host)


@thorough
def test_a_bond_that_one_side_remembers_leads_to_rfcomm_and_a_reason(laptops):
    ada, bob = offline_users(laptops)
    ada.configure(visible="no")  # a dial by the side with the bond would work
    ada.befriend(bob)
    for user in (ada, bob):
        user.run("stop")
    plant_bond(laptops, on=bob.host, to=ada.host)
    PairingAgent(ada.host, "accept")
    bob.start()
    ada.await_links(bob, 120, rfcomm="active")
    ada.run("send", "bob", "hello")
    assert "keep dying" in ada.reason(bob, "le") and "paired" in ada.reason(bob, "le")

    def is_quiet_for_a_while():
        radio = laptops.activity(ada.host)
        time.sleep(15)
        return radio.pairings == radio.disconnections == 0

    # An LE attempt that is still under way can make an old BlueZ cut the first RFCOMM link.
    eventually(is_quiet_for_a_while, "the radios have settled", 60)
    ada.await_links(bob, 5, rfcomm="active")
    assert has_stored_bond_or_trust(bob.host)


@thorough
@pytest.mark.parametrize("transports", ["le,rfcomm", "rfcomm"])
def test_a_pairing_survives_its_peers_absence(laptops, transports):
    """BlueZ deletes an untrusted pairing for LE alone when a classic dial fails."""
    ada, bob = offline_users(laptops)
    ada.befriend(bob)
    for user in (bob, ada):
        user.run("stop")
    laptops.set_bluetooth(ada.host, bob.host, in_range=False)
    plant_bond(laptops, on=ada.host, to=bob.host)
    ada.configure(transports=transports)
    ada.run("send", "bob", "anybody there?", "--no-wait")
    time.sleep(20)
    assert has_stored_bond_or_trust(ada.host) and "bluetoothctl trust" in ada.reason(bob, "rfcomm")


@thorough
def test_a_weak_signal_does_not_lead_to_rfcomm(laptops):
    ada, bob = offline_users(laptops)
    ada.befriend(bob)
    radios = [laptops.activity(host) for host in laptops.hosts]
    for _ in range(4):
        laptops.set_bluetooth(ada.host, bob.host, in_range=False)
        time.sleep(2)
        laptops.set_bluetooth(ada.host, bob.host, in_range=True)
        ada.run("send", "bob", "back", "--timeout", "60")
    assert [radio.pairings for radio in radios] == [0, 0] and radios[0].disconnections >= 4


@thorough
def test_a_refused_prompt_is_not_raised_again(desktops):
    ada, bob = offline_users(desktops)
    agent = PairingAgent(bob.host, "refuse")
    ada.configure(transports="rfcomm", visible="no")
    bob.configure(transports="rfcomm")
    bob.start()
    ada.run("peers", "--wait", "45")
    assert agent.prompts == 1
    assert "refused the Bluetooth link" in ada.run("links").out


@thorough
def test_an_rfcomm_dial_that_fails_makes_bluez_open_no_le_connection(laptops):
    ada, bob = offline_users(laptops)
    bob.start()
    ada.configure(transports="rfcomm")
    scanner = OtherProgram(ada.host)
    scanner.job.write("scan le\n")
    scanner.job.expect("^found .*/dev_")
    radios = [laptops.activity(host) for host in laptops.hosts]
    assert "does not answer" in ada.run("connect", laptops.bluetooth_address(bob.host), check=False).err
    time.sleep(8)
    assert [radio.pairings for radio in radios] == [0, 0]


@thorough
def test_the_advert_goes_on_after_an_le_link_joins_rfcomm(laptops):
    users = ada, bob = offline_users(laptops)
    for user in users:
        user.configure(transports="rfcomm")
    ada.befriend(bob)
    for user in users:
        user.configure(transports="rfcomm,le")
    ada.await_links(bob, rfcomm="active", le="standby")
    radios = [laptops.activity(host) for host in laptops.hosts]
    eventually(lambda: all(radio.adverts >= 3 for radio in radios), "both advertise")


@thorough
def test_another_programs_link_to_the_peer_outlives_ours(laptops):
    ada, bob = offline_users(laptops)
    for user in (ada, bob):
        user.configure(transports="le")
    programs = [OtherProgram(host) for host in laptops.hosts]
    for program in programs:
        program.perform("rfcomm-serve")
    programs[1].perform("discoverable")
    programs[0].job.write("scan bredr\n")
    programs[0].job.expect("^found .*/dev_")
    programs[0].perform("stop-scan")
    programs[0].job.write(f"rfcomm-dial {laptops.bluetooth_address(bob.host)}\n")
    programs[0].job.expect("^measured", 60)
    ada.befriend(bob)
    for user in (bob, ada):
        user.run("stop")
    time.sleep(15)
    assert "lost" not in programs[0].job.out
    assert ada.host.run("ls /sys/class/bluetooth").out.count(":") == 1, "only the classic connection is left"
