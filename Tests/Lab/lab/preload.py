"""Small C libraries that change what a namespace host's commands see of the kernel."""

import functools
import subprocess
from pathlib import Path

from .host import Host
from .image import GUEST


@functools.cache
def _library(name: str) -> Path:
    library = GUEST / f"{name}.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-Wall", "-o", library, GUEST / f"{name}.c"], check=True)
    library.chmod(0o755)
    return library


def mock_sockets(host: Host) -> None:
    """To commands started from now on, the host's kernel seems to have Bluetooth."""
    host.env = host.env | {"LD_PRELOAD": str(_library("mock_sockets"))}


def move_clock(host: Host, days: int) -> None:
    """Sets the date that far from the true one, for all commands started since the first call."""
    host.run(f"echo {days} > /run/home/clock.new && mv /run/home/clock.new /run/home/clock")
    host.env = host.env | {"LD_PRELOAD": str(_library("wall_clock"))}
