"""Runs as root inside a namespace host: owns org.bluez on that host's bus, for what the emulated laptops cannot show.

It takes orders as JSON lines, and prints one line for each order done and each call received. `lab.bluez` drives it.
"""

import json
import os
import time
from collections.abc import Callable
from typing import Any

import dbus
import dbus.lowlevel
import dbus.mainloop.glib
from gi.repository import GLib

ADAPTER = "org.bluez.Adapter1"
OBJECTS = "org.freedesktop.DBus.ObjectManager"
PROPERTIES = "org.freedesktop.DBus.Properties"
Interfaces = dict[str, dict[str, Any]]


class Refusal(Exception):
    """Its argument is the name of a D-Bus error."""


def report(**fields: Any) -> None:
    print(json.dumps(fields), flush=True)


def plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [plain(each) for each in value]
    return bool(value) if isinstance(value, dbus.Boolean) else value


def typed(name: str, value: Any) -> Any:
    """Gives a property from JSON the type that BlueZ gives it."""
    if isinstance(value, list):
        return dbus.Array(value, signature="s")
    types = {"Adapter": dbus.ObjectPath, "Device": dbus.ObjectPath, "DiscoverableTimeout": dbus.UInt32}
    return (types | {"RSSI": dbus.Int16}).get(name, lambda same: same)(value)


class MockBlueZ:
    def __init__(self, bus: Any) -> None:
        self.bus = bus
        self.objects: dict[str, Interfaces] = {"/org/bluez": {"org.bluez.ProfileManager1": {}}}
        self.profiles: dict[tuple[str, str], str] = {}
        self.scans: set[tuple[str, str]] = set()
        self.manner = "answer"

    def add(self, path: str, interfaces: Interfaces) -> None:
        added = {name: {key: typed(key, each) for key, each in values.items()} for name, values in interfaces.items()}
        self.objects.setdefault(path, {}).update(added)
        self._emit("/", OBJECTS, "InterfacesAdded", "oa{sa{sv}}", path, added)
        self._refresh()

    def remove(self, path: str) -> None:
        self.scans = {scan for scan in self.scans if scan[1] != path}
        self._emit("/", OBJECTS, "InterfacesRemoved", "oas", path, list(self.objects.pop(path)))

    def change(self, path: str, interface: str, name: str, value: Any) -> None:
        if self.objects[path][interface].get(name) == value:
            return
        self.objects[path][interface][name] = value = typed(name, value)
        self._emit(path, PROPERTIES, "PropertiesChanged", "sa{sv}as", interface, {name: value}, [])
        if name == "Powered" and not value:
            self.scans = {scan for scan in self.scans if scan[1] != path}
            self.change(path, ADAPTER, "Discoverable", False)
            self._refresh()

    def behave(self, manner: str) -> None:
        self.manner = manner

    def forget_client(self, name: str, _old_owner: str, new_owner: str) -> None:
        if not new_owner:
            self.scans = {scan for scan in self.scans if scan[0] != name}
            self.profiles = {key: uuid for key, uuid in self.profiles.items() if key[0] != name}
            self._refresh()

    def receive(self, _bus: Any, call: Any) -> Any:
        if not isinstance(call, dbus.lowlevel.MethodCallMessage):
            return dbus.lowlevel.HANDLER_RESULT_NOT_YET_HANDLED
        path, member, arguments = call.get_path(), call.get_member(), call.get_args_list()
        report(time=time.monotonic(), path=path, member=member, arguments=plain(arguments))
        if self.manner != "mute":
            try:
                signature, *values = self._answer(call.get_sender(), path, member, arguments)
                reply = dbus.lowlevel.MethodReturnMessage(call)
                reply.append(*values, signature=signature)
            except Refusal as refusal:
                reply = dbus.lowlevel.ErrorMessage(call, refusal.args[0], f"{member} is refused")
            except KeyError as missing:
                reply = dbus.lowlevel.ErrorMessage(call, "org.bluez.Error.DoesNotExist", f"there is no {missing}")
            self._refresh()
            self.bus.send_message(reply)
        return dbus.lowlevel.HANDLER_RESULT_HANDLED

    def _answer(self, sender: str, path: str, member: str, arguments: list[Any]) -> tuple[Any, ...]:
        """The reply's signature, and its values."""
        if self.manner == "deny":
            raise Refusal("org.freedesktop.DBus.Error.AccessDenied")
        match member:
            case "GetManagedObjects":
                return "a{oa{sa{sv}}}", self.objects
            case "Get":
                return "v", self.objects[path][arguments[0]][arguments[1]]
            case "GetAll":
                return "a{sv}", self.objects[path][arguments[0]]
            case "Set":
                self.change(path, *arguments)
            case "RegisterProfile":
                if arguments[1] in self.profiles.values():
                    raise Refusal("org.bluez.Error.NotPermitted")
                self.profiles[sender, arguments[0]] = arguments[1]
            case "UnregisterProfile":
                del self.profiles[sender, arguments[0]]
            case "StartDiscovery":
                if not self.objects[path][ADAPTER]["Powered"]:
                    raise Refusal("org.bluez.Error.NotReady")
                if (sender, path) in self.scans:
                    raise Refusal("org.bluez.Error.InProgress")
                self.scans.add((sender, path))
            case "StopDiscovery":
                self.scans.remove((sender, path))
            case "SetDiscoveryFilter" | "RegisterAdvertisement" | "UnregisterAdvertisement":
                pass  # there is no air, so being recorded is all that they do
            case _:
                raise Refusal("org.freedesktop.DBus.Error.UnknownMethod")
        return ("",)

    def _refresh(self) -> None:
        for path, interfaces in self.objects.items():
            if ADAPTER in interfaces:
                self.change(path, ADAPTER, "UUIDs", sorted(self.profiles.values()))
                self.change(path, ADAPTER, "Discovering", any(scan[1] == path for scan in self.scans))

    def _emit(self, path: str, interface: str, member: str, signature: str, *values: Any) -> None:
        signal = dbus.lowlevel.SignalMessage(path, interface, member)
        signal.append(*values, signature=signature)
        self.bus.send_message(signal)


def main() -> None:
    bus = dbus.SystemBus(mainloop=dbus.mainloop.glib.DBusGMainLoop())
    mock = MockBlueZ(bus)
    loop = GLib.MainLoop()
    orders: dict[str, Callable[..., None]] = {
        "add": mock.add,
        "remove": mock.remove,
        "change": mock.change,
        "behave": mock.behave,
        "own": lambda: bus.request_name("org.bluez"),
    }

    def obey(*_: object) -> bool:
        # The driver waits for each order to be done, so one read is one order.
        if not (line := os.read(0, 4096)):
            loop.quit()
            return False
        name, *arguments = json.loads(line)
        orders[name](*arguments)
        bus.flush()
        report(done=name)
        return True

    bus.add_message_filter(mock.receive)
    bus.add_signal_receiver(mock.forget_client, "NameOwnerChanged", "org.freedesktop.DBus")
    GLib.io_add_watch(0, GLib.PRIORITY_DEFAULT, GLib.IO_IN | GLib.IO_HUP, obey)
    loop.run()


main()
