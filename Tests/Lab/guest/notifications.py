"""Runs inside a test host: a desktop's notification service, which prints what it is asked to show.

A line of input with an ID and an action's key is a click. With `next` for the ID, it comes right behind the next reply.
"""

import itertools
import json
import os
import sys
from typing import Any

import dbus
import dbus.mainloop.glib
import dbus.service
from gi.repository import GLib

NAME = "org.freedesktop.Notifications"
numbers = itertools.count(1)
next_clicks: list[str] = []


class Notifications(dbus.service.Object):
    @dbus.service.method(NAME, in_signature="susssasa{sv}i", out_signature="u")
    def Notify(
        self, app: str, replaces: int, icon: str, title: str, body: str, actions: Any, hints: Any, timeout: int
    ) -> int:
        number = replaces or next(numbers)
        shown = {"replaces": replaces, "title": title, "body": body, "entry": hints.get("desktop-entry")}
        print(json.dumps(shown | {"id": number, "actions": actions[::2]}), flush=True)
        if next_clicks:
            GLib.idle_add(self.ActionInvoked, number, next_clicks.pop(), priority=GLib.PRIORITY_HIGH)
        return number

    @dbus.service.method(NAME, in_signature="u")
    def CloseNotification(self, number: int) -> None:
        print(f"closed {number}", flush=True)

    @dbus.service.signal(NAME, signature="us")
    def ActionInvoked(self, number: int, key: str) -> None:
        pass


def click(*_: object) -> bool:
    words = sys.stdin.readline().split()
    if words[:1] == ["next"]:
        next_clicks.append(words[1])
        print("waiting", flush=True)
    elif words:
        service.ActionInvoked(int(words[0]), words[1])
    return bool(words)


dbus.mainloop.glib.DBusGMainLoop(set_as_default=True)
bus = dbus.bus.BusConnection(f"unix:path={os.environ['XDG_RUNTIME_DIR']}/bus")
service = Notifications(bus, "/org/freedesktop/Notifications")
bus.request_name(NAME)
GLib.io_add_watch(0, GLib.PRIORITY_DEFAULT, GLib.IO_IN, click)
print("ready", flush=True)
GLib.MainLoop().run()
