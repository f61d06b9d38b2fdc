"""What the scenarios on files and pipes share."""

from earshot import Earshot, Record, Watch
from lab.host import Host, eventually

DOWNLOADS = "/run/home/Downloads/Earshot"
MIB = 1 << 20
GIB = 1 << 30


def make_file(host: Host, name: str, size: int) -> str:
    """Incompressible, and quicker to make than by /dev/urandom."""
    path = f"/run/home/{name}"
    host.run(f"openssl enc -chacha20 -pbkdf2 -pass pass:{name} </dev/zero 2>/dev/null | head -c {size} > {path}")
    assert int(host.run(f"stat -c %s {path}").out) == size, f"{host.name} cannot make a file; it may lack openssl"
    return path


def checksum(host: Host, path: str) -> str:
    return host.run(f"cksum < {path}").out


def downloads(user: Earshot) -> list[str]:
    """Hidden leftovers included."""
    return user.host.run(f"ls -A {DOWNLOADS}", check=False).out.splitlines()


def await_progress(events: Watch, done_bytes: int, timeout: float = 90) -> Record:
    def further() -> list[Record]:
        return [event for event in events.all("file") if event["done_bytes"] >= done_bytes]

    return eventually(further, f"{done_bytes} bytes have arrived", timeout)[0]


def peak_memory(user: Earshot) -> int:
    return int(user.host.run(f"grep VmHWM /proc/{user.json('status')['pid']}/status").out.split()[1]) * 1024


def throttle(host: Host, rate: str, interface: str = "wlan0") -> None:
    host.run(f"tc qdisc add dev {interface} root tbf rate {rate} burst 256kb latency 20ms", root=True)
