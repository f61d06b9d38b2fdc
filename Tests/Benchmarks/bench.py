"""Runs the benchmarks that are named, or all of them, and prints a table for docs/performance.md."""

import os
import platform
import re
import sys
from pathlib import Path

import costs
import direct_wifi
import guest_page
import network
import radio
import relays
import scale
import teams
import waits
from figures import HEADER

BENCHMARKS = {
    "file": network.large_file,
    "networks": network.two_networks,
    "library": network.library,
    "send": network.send,
    "idle": network.idle,
    "jitter": network.needless_switches,
    "peers": scale.peers,
    "room": scale.room,
    "relays": relays.relays,
    "teams": teams.teams,
    "history": scale.history,
    "costs": costs.costs,
    "hung-daemons": waits.hung_daemons,
    "crowd": waits.crowd,
    "contact": waits.contact,
    "recovery": waits.recovery,
    "scanning": waits.scanning,
    "failover": radio.failover,
    "radio-file": radio.files,
    "direct": direct_wifi.direct_wifi,
    "guests": guest_page.guest_page,
}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"there is no benchmark {', '.join(sorted(unknown))}; choose among: {' '.join(BENCHMARKS)}")
processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
print(f"{os.cpu_count()} cores of {processor}, Linux {platform.release()}\n\n{HEADER}", flush=True)
for name in sys.argv[1:] or BENCHMARKS:
    for figure in BENCHMARKS[name]():
        print(figure, flush=True)
