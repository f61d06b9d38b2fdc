"""Runs inside a bare laptop, and offers on every adapter what WirePlumber offers by default: a Bluetooth MIDI service.

Its characteristic needs encryption, so another bluetoothd that reads it starts pairing.
"""

from typing import Any

import dbus
import dbus.mainloop.glib
import dbus.service
from gi.repository import GLib

MANAGER, OBJECTS = "org.bluez.GattManager1", "org.freedesktop.DBus.ObjectManager"
SERVICE = {"UUID": "03b80e5a-ede8-4b33-a751-6ce34ec4c700", "Primary": True}
CHARACTERISTIC = {
    "UUID": "7772e5db-3868-4112-a1a9-f2669d106bf3",
    "Service": dbus.ObjectPath("/midi/service"),
    "Flags": dbus.Array(["encrypt-read", "write-without-response", "encrypt-write", "notify"], signature="s"),
}


class Application(dbus.service.Object):
    @dbus.service.method(OBJECTS, out_signature="a{oa{sa{sv}}}")
    def GetManagedObjects(self) -> dict[str, Any]:
        return {
            "/midi/service": {"org.bluez.GattService1": SERVICE},
            "/midi/service/io": {"org.bluez.GattCharacteristic1": CHARACTERISTIC},
        }


def offer(path: str, interfaces: dict[str, Any]) -> None:
    if MANAGER in interfaces:
        bus.call_async("org.bluez", path, MANAGER, "RegisterApplication", "oa{sv}", ("/midi", {}), None, print)


def offer_everywhere(objects: dict[str, Any]) -> None:
    for path, interfaces in objects.items():
        offer(path, interfaces)


def follow(owner: str) -> None:
    if owner:
        bus.call_async(owner, "/", OBJECTS, "GetManagedObjects", "", (), offer_everywhere, print)


bus = dbus.SystemBus(mainloop=dbus.mainloop.glib.DBusGMainLoop())
Application(bus, "/midi")
bus.add_signal_receiver(offer, "InterfacesAdded", OBJECTS, "org.bluez")
bus.watch_name_owner("org.bluez", follow)
GLib.MainLoop().run()
