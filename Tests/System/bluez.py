"""A laptop's Bluetooth, as its owner or its desktop would see and change it."""

from lab.host import Host, Job
from lab.image import GUEST

BLUEZ = "dbus-send --system --print-reply --dest=org.bluez"
ADAPTER = "/org/bluez/$(ls /sys/class/bluetooth | grep -v :)"  # its number changes when it is plugged in again


def _adapter_call(host: Host, method: str, arguments: str) -> str:
    call = f"org.freedesktop.DBus.Properties.{method} string:org.bluez.Adapter1 {arguments}"
    return host.run(f"{BLUEZ} {ADAPTER} {call}").out


def adapter_property(host: Host, name: str) -> str:
    return _adapter_call(host, "Get", f"string:{name}").split()[-1]


def set_adapter_property(host: Host, name: str, value: str) -> None:
    _adapter_call(host, "Set", f"string:{name} variant:{value}")


def has_resolved_services(host: Host, address: str) -> bool:
    call = "org.freedesktop.DBus.Properties.Get string:org.bluez.Device1 string:ServicesResolved"
    return host.run(f"{BLUEZ} {ADAPTER}/dev_{address.replace(':', '_')} {call}").out.split()[-1] == "true"


def set_rfkill(host: Host, blocked: bool) -> None:
    host.run(f"echo {int(blocked)} | tee /sys/class/bluetooth/hci*/rfkill*/soft", root=True)


def has_stored_bond_or_trust(host: Host) -> bool:
    search = r"grep -rE '^\[(LinkKey|.*LongTermKey)\]|^Trusted=true' /var/lib/bluetooth"
    return host.run(search, root=True, check=False).status == 0


class Desktop:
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
