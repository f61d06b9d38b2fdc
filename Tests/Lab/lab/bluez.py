"""A mock BlueZ for a namespace host, on that host's own bus. It has no air: nobody is found or reached through it."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from .host import Host
from .image import GUEST
from .preload import mock_sockets

_ADAPTER = "org.bluez.Adapter1"


def address_of(adapter: str) -> str:
    return f"00:00:5E:00:53:{0x10 + int(adapter.removeprefix('hci')):02X}"


@dataclass
class Call:
    """`time` is on the clock of `time.monotonic`, which namespace hosts share with the test."""

    time: float
    path: str
    member: str
    arguments: list[Any]


@dataclass
class Scan:
    adapter: str
    filter: dict[str, Any]
    start: float
    stop: float | None = None


class MockBlueZ:
    """Owns org.bluez, with these adapters switched on, until `stop` or the host's end. It implies `mock_sockets`."""

    def __init__(self, host: Host, adapters: tuple[str, ...] = ("hci0",)) -> None:
        self._job = host.spawn(f"exec /usr/bin/python3 -B {GUEST}/mock_bluez.py", root=True)
        self._audio: set[str] = set()
        mock_sockets(host)
        for adapter in adapters:
            self.plug_in(adapter)
        self._order("own")

    def stop(self) -> None:
        self._job.close_input()
        self._job.wait()

    def behave(self, manner: Literal["answer", "mute", "deny"]) -> None:
        """Mute, it records calls and never answers them. Denying, it answers as a bus policy that shuts us out."""
        self._order("behave", manner)

    def plug_in(self, adapter: str, powered: bool = True, low_energy: bool = True) -> None:
        properties = {"Address": address_of(adapter), "AddressType": "public", "Powered": powered}
        interfaces = {_ADAPTER: properties | {"Discoverable": False, "DiscoverableTimeout": 180}}
        if low_energy:
            interfaces["org.bluez.LEAdvertisingManager1"] = {}
        self._order("add", f"/org/bluez/{adapter}", interfaces)

    def unplug(self, adapter: str) -> None:
        self._order("remove", f"/org/bluez/{adapter}")

    def set_power(self, adapter: str, powered: bool) -> None:
        self._order("change", f"/org/bluez/{adapter}", _ADAPTER, "Powered", powered)

    def set_audio(self, state: Literal["idle", "pending", "active"] | None, adapter: str = "hci0") -> None:
        """The state of a headset's stream: it plays while `active`. None disconnects the headset."""
        device = f"/org/bluez/{adapter}/dev_00_00_5E_00_53_F0"
        path, interface = f"{device}/sep1/fd0", "org.bluez.MediaTransport1"
        if state is None:
            self._audio.remove(path)
            self._order("remove", path)
        elif path in self._audio:
            self._order("change", path, interface, "State", state)
        else:
            self._audio.add(path)
            self._order("add", path, {interface: {"Device": device, "State": state}})

    def calls(self, *members: str) -> list[Call]:
        """The calls of these methods so far, oldest first."""
        records = (json.loads(line) for _, line in list(self._job.lines))
        return [Call(**record) for record in records if record.get("member") in members]

    def scans(self) -> list[Scan]:
        """Each StartDiscovery so far, with the filter set before it and the StopDiscovery after it."""
        scans: list[Scan] = []
        filters: dict[str, dict[str, Any]] = {}
        for call in self.calls("SetDiscoveryFilter", "StartDiscovery", "StopDiscovery"):
            adapter = call.path.rsplit("/", 1)[1]
            if call.member == "SetDiscoveryFilter":
                filters[adapter] = call.arguments[0]
            elif call.member == "StartDiscovery":
                scans.append(Scan(adapter, filters.get(adapter, {}), call.time))
            else:
                for scan in scans:
                    if scan.adapter == adapter and scan.stop is None:
                        scan.stop = call.time
        return scans

    def _order(self, *words: object) -> None:
        self._job.write(json.dumps(words) + "\n")
        self._job.expect('^{"done"')
