"""`earshot doctor` names each fault once, with what mends it."""

import json
import re
import shutil

import pytest

from earshot import Earshot
from lab.bluez import MockBlueZ
from lab.host import eventually
from lab.preload import mock_sockets

DATA = "/run/home/.local/share/earshot"


@pytest.fixture
def ada(namespaces):
    return Earshot(namespaces("ada").hosts[0])


@pytest.fixture
def bluez(ada):
    return MockBlueZ(ada.host)


def starting(daemon):
    """Hosts have this machine's programs."""
    return f"systemctl start {daemon}" if shutil.which("systemctl") else f"service {daemon} start"


def examine(user):
    """The exit code, and the fix for each check that failed."""
    job = user.run("doctor", "--json", check=False)
    findings = json.loads(job.out)
    assert all(list(each) == ["check", "ok", "detail", "fix"] and each["ok"] == (not each["fix"]) for each in findings)
    return job.status, {each["check"]: each["fix"] for each in findings if not each["ok"]}


def expect(user, status, **words):
    actual, faults = examine(user)
    assert (actual, faults.keys()) == (status, words.keys()), faults
    assert all(words[check] in fix for check, fix in faults.items()), faults
    return faults


def block(host, hard):
    """Covers the host's own view of /sys/class."""
    host.run(
        "{ mountpoint -q /sys/class || mount -t tmpfs -o mode=755 class /sys/class; }"
        " && mkdir -p /sys/class/rfkill/rfkill0 && cd /sys/class/rfkill/rfkill0"
        f" && echo bluetooth >type && echo hci0 >name && echo 1 >soft && echo {int(hard)} >hard",
        root=True,
    )


def test_a_sound_machine_passes_every_check_and_is_left_alone(ada, bluez):
    checks = "settings data service dbus kernel bluetoothd access rfkill adapter power le interfaces port avahi"
    checks += " direct-wifi"
    assert [line.split()[:2] for line in ada.run("doctor").out.splitlines()] == [["ok", c] for c in checks.split()]
    assert ada.run("status", check=False).status == 1
    assert ada.host.run("ls -A").out == ""
    assert bluez.calls("Set", "StartDiscovery", "RegisterProfile") == []


def test_advice_fits_a_system_with_other_tools(namespaces):
    ada = Earshot(namespaces("ada", daemons=("dbus",)).hosts[0])
    ada.host.run("mkdir bin && ln -s $(command -v earshot) bin && cp /bin/true bin/apk && cp bin/apk bin/rc-service")
    ada.host.env["PATH"] = "/run/home/bin"
    fixes = examine(ada)[1]
    assert fixes["bluetoothd"] == "run `sudo rc-service bluetooth start`, after `sudo apk add bluez` if need be"
    assert fixes["avahi"] == "run `sudo rc-service avahi-daemon start`, after `sudo apk add avahi` if need be"


def test_each_fault_of_bluetooth(ada):
    ada.configure(transports="rfcomm,le")
    expect(ada, 1, kernel="modprobe bluetooth", bluetoothd=starting("bluetooth"))
    mock_sockets(ada.host)
    expect(ada, 1, bluetoothd=starting("bluetooth"))
    bluez = MockBlueZ(ada.host, adapters=())
    expect(ada, 1, adapter="dmesg")
    bluez.plug_in("hci0", low_energy=False)
    expect(ada, 0, le="ControllerMode")
    bluez.unplug("hci0")
    bluez.plug_in("hci0")
    expect(ada, 0)
    bluez.behave("deny")
    expect(ada, 1, access="usermod")
    bluez.behave("answer")
    ada.configure(adapter="hci7")
    expect(ada, 1, adapter="choose hci0")
    ada.configure(adapter="auto")
    bluez.set_power("hci0", False)
    expect(ada, 1, power="bluetoothctl power on")
    block(ada.host, hard=False)
    expect(ada, 1, rfkill="rfkill unblock bluetooth")
    block(ada.host, hard=True)
    bluez.unplug("hci0")
    expect(ada, 1, rfkill="switch")
    ada.configure(transports="all")
    expect(ada, 0, rfkill="switch")


def test_each_fault_of_the_network(ada):
    ada.configure(transports="tcp")
    other = Earshot(ada.host, profile="other")
    other.start()
    expect(ada, 0, port="earshot config port 47475")
    ada.start()
    expect(ada, 0, port="earshot config port 47475")
    ada.configure(port="47475")
    expect(ada, 0)
    ada.host.daemon("stop", "avahi")
    expect(ada, 0, avahi=starting("avahi-daemon"))
    ada.host.run(
        "printf '[publish]\\ndisable-user-service-publishing=yes\\n' >/run/avahi.conf"
        " && mount --bind /run/avahi.conf /etc/avahi/avahi-daemon.conf",  # only this host sees its mounts
        root=True,
    )
    ada.host.daemon("start", "avahi")
    eventually(lambda: "allow publishing" in examine(ada)[1].get("avahi", ""), "Avahi's refusal is named")
    ada.host.daemon("stop", "dbus")
    expect(ada, 0, dbus=starting("dbus"))
    ada.host.run("ip link set wlan0 down", root=True)
    expect(ada, 1, dbus=starting("dbus"), interfaces="Wi-Fi")


@pytest.mark.parametrize(
    ("damage", "check", "words"),
    [
        (f"yes | head -c 8192 > {DATA}/earshot.db", "data", "damaged"),
        (f"echo key > {DATA}/identity.pem", "data", "backup"),
        ("mkdir -p .config/earshot && echo 'visible = maybe' > .config/earshot/config", "settings", "true or false"),
    ],
)
def test_a_damaged_file_stops_every_transport(ada, bluez, damage, check, words):
    ada.host.run(f"mkdir -p {DATA} && {damage}")
    expect(ada, 1, **{check: words})


def test_the_command_that_it_gives_mends_the_data_folder(ada, bluez):
    folder = '"$HOME/ada\'s data"'
    ada.host.env |= {"XDG_DATA_HOME": "/run/home/ada's data"}
    for damage in (f"touch {folder}", f"mkdir -m 500 {folder}", f"mkdir -m 0 {folder}/earshot"):
        ada.host.run(damage)
        ada.host.run(re.search("`(.*)`", expect(ada, 1, data="run `")["data"])[1])
        expect(ada, 0)


def test_a_full_disk(ada, bluez):
    ada.host.run("mkdir .local && mount -t tmpfs -o size=64k small .local", root=True)
    expect(ada, 1, data="df -h")


def test_it_passes_on_what_only_the_service_knows(ada, bluez):
    other = Earshot(ada.host, profile="other")
    for user in (other, ada):
        user.configure(transports="rfcomm")
    eventually(lambda: other.transport("rfcomm")["state"] == "up", "the other profile has Bluetooth")
    eventually(lambda: "another" in (ada.transport("rfcomm")["reason"] or ""), "ada is refused")
    expect(ada, 1, **{"rfcomm-transport": "stop that one"})


@pytest.mark.parametrize("mute", ["dbus", "daemons"])
def test_it_answers_when_nothing_else_does(ada, bluez, mute):
    ada.host.run(f"kill -STOP {ada.start()}")
    ada.host.run("ip link set wlan0 down", root=True)
    if mute == "dbus":
        ada.host.daemon("pause", "dbus")
        words = {"dbus": "systemctl status dbus"}
    else:
        ada.host.daemon("pause", "avahi")
        bluez.behave("mute")
        words = {"avahi": "restart avahi-daemon", "bluetoothd": "restart bluetooth"}

    expect(ada, 1, service="earshot stop", interfaces="Wi-Fi", **words)
