"""The kinds of emulated machine: how each boots, and how it is brought back to its first state."""

import os

from .host import DaemonAction, Host, eventually

MIDI_SERVICE = "03b80e5a"


class Laptop(Host):
    """No init system and no session: D-Bus, Avahi, bluetoothd, and a stand-in for a sound server."""

    ROOT: str | None = os.environ.get("LAB_LAPTOP_ROOT") or None
    BOOT = "boot-laptop"
    DAEMONS: tuple[str, ...] = ("dbus", "avahi", "bluetoothd", "sound")

    def await_services(self) -> None:
        adapter = (
            "dbus-send --system --print-reply --dest=org.bluez /org/bluez/$(ls /sys/class/bluetooth | head -n 1)"
            " org.freedesktop.DBus.Properties.GetAll string:org.bluez.Adapter1 | tr -d ' \\n'"
        )

        def is_ready() -> bool:
            properties = self.run(adapter).out
            return '"Powered"variantbooleantrue' in properties and MIDI_SERVICE in properties

        eventually(is_ready, f"{self.name}'s adapter is powered, and offers MIDI", 120)

    def set_adapter(self, plugged_in: bool) -> None:
        self.run(f"kill -{'USR2' if plugged_in else 'USR1'} $(cat /adapter.pid)", root=True)
        if plugged_in:
            # As udev does on a real machine. BlueZ 5.66 aborts if an adapter goes while an advert is being renewed.
            self.daemon("start", "bluetoothd")

    def silence(self) -> None:
        """The first half of a reset. All laptops are silenced before any is revived, so that none meets an old peer."""
        self.reset_user()
        self.daemon("kill", "bluetoothd")
        self.set_adapter(plugged_in=False)

    def revive(self) -> None:
        self.reset_network()
        # A new adapter also forgets the pairing agents that the kernel has seen.
        eventually(lambda: self.succeeds("! ls /sys/class/bluetooth/hci*"), f"{self.name}'s adapter is gone")
        self.run("find /var/lib/bluetooth -mindepth 1 -delete && rfkill unblock bluetooth", root=True)
        self.set_adapter(plugged_in=True)
        for name in self.DAEMONS:
            self.daemon("start", name)
        self.await_services()

    def reset_network(self) -> None:
        self.join_wifi(self.address)


class Desktop(Laptop):
    """Debian 13 with systemd, a user at the screen, WirePlumber, NetworkManager and a pairing agent that says yes.

    Its Wi-Fi is a simulated radio, on no network until `join_router`.
    """

    ROOT = "desktop"
    BOOT = "boot-desktop"
    DAEMONS = ("avahi", "bluetoothd")

    def await_services(self) -> None:
        super().await_services()
        eventually(lambda: self.succeeds("grep -q ready /run/log/pairing-agent"), f"{self.name} has an agent", 60)

    def daemon(self, action: DaemonAction, name: str) -> None:
        unit = {"avahi": "avahi-daemon", "bluetoothd": "bluetooth"}.get(name, name)
        # systemd would start a killed daemon again.
        verb = {"kill": "stop", "pause": "kill -s STOP", "resume": "kill -s CONT"}.get(action, action)
        # Any call to the daemon over D-Bus asks for a start, which would cancel a stop that is under way.
        self.run(f"systemctl --job-mode=replace-irreversibly {verb} {unit}", root=True, timeout=120)

    def reset_user(self) -> None:
        self.run("systemctl --user stop 'earshot*' dunst; systemctl --user reset-failed")
        super().reset_user()
        self.run("systemctl --user daemon-reload")

    def reset_network(self) -> None:
        self.run("systemctl start NetworkManager; rfkill unblock wifi; nmcli radio wifi on", root=True)
        self.run("nmcli device set wlan0 managed yes; nmcli connection delete lab office", root=True, check=False)

    def suspend(self) -> None:
        """As `Laptops.sleep`, but through logind, which tells NetworkManager."""
        self.run("echo freezer > /sys/power/pm_test && systemctl suspend", root=True)

    @property
    def prompts(self) -> int:
        """How often the pairing agent has asked the user since bluetoothd started."""
        return self.run("cat /run/log/pairing-agent").out.count("prompted")

    def join_router(self) -> None:
        """Saves the router's network, which NetworkManager then joins whenever it is in range."""
        security = "wifi-sec.key-mgmt wpa-psk wifi-sec.psk only-in-the-lab connection.autoconnect-retries 0"
        self.run(f"nmcli connection add type wifi con-name lab ssid lab {security}", root=True)

        # NetworkManager takes a slow first handshake for a wrong password, and does not try again by itself.
        def has_joined() -> bool:
            return self.run("nmcli --wait 90 connection up lab", root=True, timeout=120, check=False).status == 0

        eventually(has_joined, f"{self.name} has joined the router's network", 300)

    def log_out(self) -> None:
        self.run("loginctl terminate-seat seat0", root=True)
        eventually(lambda: self.succeeds("! test -e $XDG_RUNTIME_DIR"), f"{self.name}'s user has logged out", 90)

    def log_in(self) -> None:
        self.run("systemctl restart lab-login", root=True)
        is_in = "systemctl --user is-active default.target"
        eventually(lambda: self.succeeds(is_in), f"{self.name}'s user has logged in", 90)


class Router(Host):
    """The access point of the desktops' Wi-Fi."""

    ROOT = "desktop"
    BOOT = "boot-router"

    def isolate_clients(self) -> None:
        """As in a hotel. Call it before any station joins."""
        self.run("echo ap_isolate=1 >> /etc/hostapd.conf && kill -HUP $(cat /run/hostapd.pid)", root=True)

    def switch_off(self) -> None:
        """Sends its stations away, so that they lose their addresses."""
        self.run("kill $(cat /run/hostapd.pid)", root=True)
