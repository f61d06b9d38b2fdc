"""Small C libraries that change what a host's commands see of the kernel."""

from .host import Host
from .image import compiled


def _preload(host: Host, name: str) -> None:
    host.env = host.env | {"LD_PRELOAD": str(compiled(name, "-shared", "-fPIC"))}


def mock_sockets(host: Host) -> None:
    """To commands started from now on, the host's kernel seems to have Bluetooth."""
    _preload(host, "mock_sockets")


def die_after_block(host: Host) -> None:
    """Commands started from now on are killed right after they have asked BlueZ to block a device."""
    _preload(host, "die_after_block")


def move_clock(host: Host, days: int) -> None:
    """Sets the date that far from the true one, for all commands started since the first call."""
    host.run(f"echo {days} > /run/home/clock.new && mv /run/home/clock.new /run/home/clock")
    _preload(host, "wall_clock")
