"""Runs inside a test host: a desktop's notification service, which prints what it is asked to show."""

import itertools
import json
import os
from typing import Any

import dbus
import dbus.mainloop.glib
import dbus.service
from gi.repository import GLib

NAME = "org.freedesktop.Notifications"
numbers = itertools.count(1)


class Notifications(dbus.service.Object):
    @dbus.service.method(NAME, in_signature="susssasa{sv}i", out_signature="u")
    def Notify(
        self, app: str, replaces: int, icon: str, title: str, body: str, actions: Any, hints: Any, timeout: int
    ) -> int:
        shown = {"replaces": replaces, "title": title, "body": body, "entry": hints.get("desktop-entry")}
        print(json.dumps(shown), flush=True)
        return replaces or next(numbers)


dbus.mainloop.glib.DBusGMainLoop(set_as_default=True)
bus = dbus.bus.BusConnection(f"unix:path={os.environ['XDG_RUNTIME_DIR']}/bus")
service = Notifications(bus, "/org/freedesktop/Notifications")
bus.request_name(NAME)
print("ready", flush=True)
GLib.MainLoop().run()
