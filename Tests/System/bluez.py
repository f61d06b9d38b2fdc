"""A laptop's Bluetooth, as its owner or its desktop would see and change it."""

from lab.host import Host, Job
from lab.image import GUEST
from lab.laptops import Laptops

BLUEZ = "dbus-send --system --print-reply --dest=org.bluez"
ADAPTER = "/org/bluez/$(ls /sys/class/bluetooth | grep -v :)"  # its number changes when it is plugged in again


def _properties_call(host: Host, path: str, method: str, arguments: str) -> str:
    return host.run(f"{BLUEZ} {path} org.freedesktop.DBus.Properties.{method} {arguments}").out


def _property(host: Host, path: str, interface: str, name: str) -> str:
    return _properties_call(host, path, "Get", f"string:org.bluez.{interface} string:{name}").split()[-1]


def adapter_property(host: Host, name: str) -> str:
    return _property(host, ADAPTER, "Adapter1", name)


def set_adapter_property(host: Host, name: str, value: str) -> None:
    _properties_call(host, ADAPTER, "Set", f"string:org.bluez.Adapter1 string:{name} variant:{value}")


def has_resolved_services(host: Host, address: str) -> bool:
    return _property(host, f"{ADAPTER}/dev_{address.replace(':', '_')}", "Device1", "ServicesResolved") == "true"


def set_rfkill(host: Host, blocked: bool) -> None:
    host.run(f"echo {int(blocked)} | tee /sys/class/bluetooth/hci*/rfkill*/soft", root=True)


def has_stored_bond_or_trust(host: Host) -> bool:
    search = r"grep -rE '^\[(LinkKey|.*LongTermKey)\]|^Trusted=true' /var/lib/bluetooth"
    return host.run(search, root=True, check=False).status == 0


def stored_devices(host: Host) -> str:
    """The files in which BlueZ keeps devices."""
    return host.run("cat /var/lib/bluetooth/*/*/info", root=True, check=False).out


def plant_bond(lab: Laptops, on: Host, to: Host) -> None:
    """Gives one laptop an LE key for the other, and does not mark the other as trusted."""
    folder = f"/var/lib/bluetooth/{lab.bluetooth_address(on)}/{lab.bluetooth_address(to)}"
    key = f"[LongTermKey]\nKey={'5A' * 16}\nAuthenticated=2\nEncSize=16\nEDiv=0\nRand=0"
    info = f"[General]\nAddressType=public\nSupportedTechnologies=BR/EDR;LE;\n{key}"
    on.daemon("stop", "bluetoothd")
    on.run(f"mkdir -p {folder} && echo '{info}' > {folder}/info", root=True)
    on.daemon("start", "bluetoothd")


class PairingAgent:
    """Takes over as the laptop's pairing agent, with a user who always answers `accept` or `refuse`."""

    def __init__(self, host: Host, answer: str) -> None:
        self._job = host.spawn(f"exec /usr/bin/python3 -B {GUEST}/pairing_agent.py {answer}")
        self._job.expect("^ready", timeout=60)

    @property
    def prompts(self) -> int:
        return self._job.out.count("prompted")


class OtherProgram:
    """Another program on the laptop's BlueZ. Its agent says yes to every prompt."""

    def __init__(self, host: Host) -> None:
        self.job: Job = host.spawn(f"exec /usr/bin/python3 {GUEST}/probe.py")
        self.job.expect("^ready", timeout=60)

    def perform(self, operation: str) -> None:
        self.job.write(operation + "\n")
        assert self.job.expect("^(ok|failed) ")[1].startswith("ok"), self.job.out

    @property
    def prompts(self) -> int:
        return self.job.out.count("prompted")
