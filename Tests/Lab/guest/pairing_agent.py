"""Runs inside an emulated laptop: a desktop's pairing agent. Its argument, accept or refuse, is the user's answer.

It prints one line for each prompt that a person would have seen.
"""

import sys
from typing import Any

import dbus
import dbus.lowlevel
import dbus.mainloop.glib
from gi.repository import GLib


def answer(bus: Any, call: Any) -> Any:
    if not isinstance(call, dbus.lowlevel.MethodCallMessage) or call.get_interface() != "org.bluez.Agent1":
        return dbus.lowlevel.HANDLER_RESULT_NOT_YET_HANDLED
    if call.get_member() not in ("Cancel", "Release"):
        print("prompted", call.get_member(), flush=True)
    if sys.argv[1] == "accept":
        bus.send_message(dbus.lowlevel.MethodReturnMessage(call))
    else:
        bus.send_message(dbus.lowlevel.ErrorMessage(call, "org.bluez.Error.Rejected", "the user said no"))
    return dbus.lowlevel.HANDLER_RESULT_HANDLED


system = dbus.SystemBus(mainloop=dbus.mainloop.glib.DBusGMainLoop())
system.add_message_filter(answer)
manager = dbus.Interface(system.get_object("org.bluez", "/org/bluez"), "org.bluez.AgentManager1")
manager.RegisterAgent("/agent", "DisplayYesNo")
manager.RequestDefaultAgent("/agent")
print("ready", flush=True)
GLib.MainLoop().run()
