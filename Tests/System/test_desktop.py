"""The package on Debian 13 desktops: systemd, logins, upgrades, udev, notifications, the menu, and the main job."""

import json
import time

import pytest

from bluez import has_stored_bond_or_trust
from earshot import Earshot
from lab.host import eventually
from packages import install_package
from story import NumberedStream

thorough = pytest.mark.thorough
EXAMPLES = "/usr/share/doc/earshot/examples"


@pytest.fixture
def ada(desktops):
    return Earshot(desktops.hosts[0])


@pytest.fixture
def bob(desktops):
    return Earshot(desktops.hosts[1])


@pytest.fixture
def screen(bob):
    """An X server on Bob's desktop, known to his session as a real one would be."""
    bob.host.spawn("exec Xvfb :0 -screen 0 800x500x24 -nolock -displayfd 1").expect("0", 120)
    bob.host.env["DISPLAY"] = ":0"
    bob.host.run("dbus-update-activation-environment --systemd DISPLAY")
    yield
    del bob.host.env["DISPLAY"]


def runs_in_unit(user):
    return user.host.run(f"cat /proc/{user.json('status')['pid']}/cgroup").out.endswith("/earshot.service\n")


def test_with_autostart_commands_start_the_service_through_systemd(ada):
    assert ada.json("autostart", "on")["unit"] == "/usr/lib/systemd/user/earshot.service"
    for _ in range(2):
        ada.start()
        assert runs_in_unit(ada)
        ada.run("stop")

    ada.host.run("echo 'visible = maybe' > ~/.config/earshot/config")
    failed = ada.run("peers", check=False)
    assert (failed.status, "line 1" in failed.err) == (2, True), failed.err
    ada.host.run("rm ~/.config/earshot/config")
    ada.run("autostart", "off")
    ada.start()
    assert not runs_in_unit(ada)


@thorough
def test_the_unit_serves_only_its_own_profile_and_folders(ada):
    def last_start():
        return ada.host.run("systemctl --user show -P ExecMainStartTimestampMonotonic earshot").out

    work = Earshot(ada.host, profile="at work")
    work.run("autostart", "on")
    assert "/earshot-at" in ada.host.run(f"cat /proc/{work.start()}/cgroup").out
    ada.run("autostart", "on")
    before = last_start()
    ada.host.run("XDG_DATA_HOME=/run/home/elsewhere earshot links")
    ada.host.run("export XDG_CONFIG_HOME=/run/home/settings; earshot autostart on && earshot links")
    assert last_start() == before


@thorough
def test_a_unit_that_spells_out_the_usual_folders_is_used(ada):
    """The first release wrote such units."""
    unit = '[Service]\nExecStart="/usr/bin/earshot" "daemon"\nEnvironment="XDG_CONFIG_HOME=/run/home/.config"'
    ada.host.run(f"""
        mkdir -p .config/systemd/user/default.target.wants && cd .config/systemd/user
        echo '{unit}' > earshot.service && ln -s ../earshot.service default.target.wants/
        systemctl --user daemon-reload
    """)
    ada.start()
    assert runs_in_unit(ada)


@thorough
def test_the_unit_comes_back_after_a_crash_a_logout_and_an_upgrade(ada, bob):
    bob.run("autostart", "on")
    ada.befriend(bob)
    bob.crash()
    ada.run("send", "bob", "after a crash", "--timeout", "60")

    bob.host.log_out()
    ada.run("send", "bob", "while logged out", "--no-wait")
    bob.host.log_in()
    ada.await_delivery(bob, timeout=120)
    assert runs_in_unit(bob)

    install_package(bob.host)
    ada.run("send", "bob", "after an upgrade", "--timeout", "60")
    assert "before an upgrade" in bob.run("peers").err
    bob.run("stop")
    assert "upgrade" not in bob.run("peers").err and runs_in_unit(bob)
    assert len(bob.history(ada)) == 3


@thorough
def test_a_frozen_unit_is_stopped_for_good(ada):
    ada.run("autostart", "on")
    pid = ada.start()
    ada.host.run(f"kill -STOP {pid}")
    assert ada.json("stop") == {"stopped": True}
    state = "systemctl --user show -P ActiveState earshot"
    eventually(lambda: ada.host.run(state).out.strip() in ("inactive", "failed"), "systemd has let it go")
    assert ada.start() != pid and runs_in_unit(ada)


@thorough
def test_a_service_without_autostart_is_found_again_after_a_logout(ada):
    before = ada.start()
    ada.host.log_out()
    ada.host.log_in()
    assert ada.start() == before


@thorough
def test_the_rfkill_rule_stands_in_for_systemds_own(ada):
    def may_switch_radios_after(change):
        trigger = "setfacl -b /dev/rfkill; udevadm control --reload; udevadm trigger --settle --name-match=rfkill"
        forget_tags = "rm -f /run/udev/data/c10:242"  # udev keeps a device's tags when their rule has gone
        ada.host.run(f"cd /etc/udev/rules.d; {change}; {forget_tags}; {trigger}", root=True)
        return ada.host.succeeds("rfkill unblock bluetooth")

    try:
        assert may_switch_radios_after("true")
        assert not may_switch_radios_after("ln -s /dev/null 70-uaccess.rules")
        assert may_switch_radios_after(f"cp {EXAMPLES}/70-earshot-rfkill.rules .")
    finally:
        may_switch_radios_after("rm -f 70-*")


@thorough
def test_the_autosuspend_rule_keeps_the_named_usb_device_awake(ada):
    control = "$(dirname $(grep -l 0627 /sys/bus/usb/devices/*/idVendor))/power/control"

    def power_with(edit):
        rule = "71-earshot-no-autosuspend.rules"
        ada.host.run(f"echo auto > {control}; sed '{edit}' {EXAMPLES}/{rule} > /etc/udev/rules.d/{rule}", root=True)
        ada.host.run("udevadm control --reload; udevadm trigger --settle -c add -s usb", root=True)
        return ada.host.run(f"cat {control}").out.strip()

    assert power_with("") == "auto"
    assert power_with("s/VVVV/0627/; s/PPPP/0001/") == "on"


@thorough
def test_a_real_notification_server_shows_a_message_as_text(ada, bob, screen):
    def shown():
        bob.host.run("dunstctl close-all")
        return json.loads(bob.host.run("dunstctl history").out)["data"][0]

    bob.run("autostart", "on")
    ada.befriend(bob)
    ada.run("send", "bob", "<b>bold</b> & more")
    message = eventually(lambda: [each for each in shown() if "bold" in each["body"]["data"]], "dunst has it", 90)[0]
    assert [message[key]["data"] for key in ("appname", "summary", "body")] == [
        "Earshot",
        "ada",
        "&lt;b&gt;bold&lt;/b&gt; &amp; more",
    ]


@thorough
def test_the_menu_entry_opens_the_chat_in_a_terminal(ada, bob, screen):
    entry = "/usr/share/applications/earshot.desktop"
    assert bob.host.run(f"desktop-file-validate {entry}").out == ""
    ada.befriend(bob)
    events = ada.watch()
    bob.host.spawn(f"gio launch {entry}")
    eventually(lambda: bob.host.succeeds("pgrep -xf /usr/bin/earshot"), "the chat runs", 90)
    time.sleep(10)
    bob.host.run("xdotool mousemove 100 100 type 'from the menu'; xdotool key Return")
    events.wait_for("message", text="from the menu")


@thorough
def test_ten_minutes_over_bluetooth_and_then_wifi_comes_and_goes(desktops, ada, bob):
    def settle_on(kind):
        stream.flow_until(10, via=kind, timeout=240)
        ada.await_links(bob, **{kind: "active"})
        print(ada.run("links").out)
        return ada.reason(bob, kind)

    radios = [desktops.activity(host) for host in desktops.hosts]
    ada.befriend(bob)
    watches = [ada.watch(), bob.watch()]
    disconnections = radios[0].disconnections
    texts, end = [], time.monotonic() + 600
    while time.monotonic() < end:
        sender, receiver = (ada, bob) if len(texts) % 2 else (bob, ada)
        texts.append(f"text {len(texts)}")
        sender.run("send", receiver.name, texts[-1], "--timeout", "5")
        time.sleep(3)
    print(f"{len(texts)} messages in ten minutes")
    assert radios[0].disconnections == disconnections
    assert [link for events in watches for link in events.all("link") if link["state"] == "failed"] == []
    for user, other in ((ada, bob), (bob, ada)):
        assert [message["text"] for message in user.history(other)] == texts
    print(ada.run("links").out)
    assert ada.reason(bob, "le") == "the only link that works"

    stream = NumberedStream(ada, bob, pause=0.5)
    with desktops.router() as router:
        for host in desktops.hosts:
            host.join_router()
        for end_wifi in (lambda: desktops.set_wifi(router, working=False), router.switch_off):
            desktops.set_wifi(router, working=True)
            assert settle_on("tcp") == "the fastest link that works"
            assert ada.reason(bob, "le") == "slower than Wi-Fi"
            end_wifi()
            assert settle_on("le").startswith("Wi-Fi stopped answering")
        eventually(lambda: "no network" in (ada.transport("tcp")["reason"] or ""), "links misses the network", 90)
        print(ada.run("links").out)
    delays = stream.finish()
    print(f"{len(delays)} more came once and in order, at worst {max(delays):.2f} s late")
    assert [radio.pairings for radio in radios] == [0, 0]
    assert not any(host.prompts or has_stored_bond_or_trust(host) for host in desktops.hosts)
