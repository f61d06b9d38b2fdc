"""Debian systems other than this machine's, made with debootstrap and kept in the lab's cache.

`python -m lab.roots NAME...` makes them ahead of time.
"""

import contextlib
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("LAB_CACHE", "/var/tmp/radio-lab"))

_LAPTOP = """
    avahi-daemon avahi-utils bluez dbus iproute2 kmod nftables procps python3 python3-dbus python3-gi rfkill tmux
    libavahi-client3 libncursesw6 libsqlite3-0
"""
_DESKTOP = """
    systemd-sysv udev acl dbus-user-session libpam-systemd polkitd pipewire wireplumber libspa-0.2-bluetooth
    network-manager wpasupplicant wireless-regdb iw hostapd dnsmasq-base libmicrohttpd12t64 libqrencode4
    dunst xvfb xterm x11-apps xdotool libglib2.0-bin desktop-file-utils fonts-dejavu-core librsvg2-common
"""


@dataclass(frozen=True)
class Recipe:
    suite: str
    packages: str = ""
    has_kernel: bool = False


RECIPES = {
    "debian-12": Recipe("bookworm"),
    "debian-13": Recipe("trixie"),
    "debian-unstable": Recipe("sid"),
    "desktop": Recipe("trixie", _LAPTOP + _DESKTOP, has_kernel=True),
    "unstable-laptop": Recipe("sid", _LAPTOP + "openssl", has_kernel=True),
    "oldest-swift": Recipe("trixie", "swiftlang"),
}

# Unpacked and not installed, since the lab makes its own initramfs.
_UNPACK_KERNEL = """
    cd /tmp
    image=$(apt-cache depends linux-image-amd64 | grep -o 'linux-image-[0-9].*' | head -n 1)
    parts=$(apt-cache depends "$image" | sed -En 's/.*Depends: (linux-(base|binary|modules)-[0-9].*)/\\1/p')
    apt-get -qq -oAPT::Sandbox::User=root download "$image" $parts
    for package in *.deb; do dpkg -x "$package" kernel; done
    cp -a kernel/usr/lib/modules /usr/lib/
    cp -L "$(find kernel -name 'vmlinuz*' -type f | head -n 1)" "/boot/vmlinuz-${image#linux-image-}"
    depmod "${image#linux-image-}"
    rm -r kernel ./*.deb
"""


def run_in(folder: Path, script: str, *mounts: tuple[Path, str]) -> None:
    """Runs a shell script as that system's root, with each of this machine's folders at the path beside it."""
    binds = [(Path("/proc"), "/proc"), (Path("/dev"), "/dev"), *mounts]
    enter = 'while [ "$1" != -- ]; do mkdir -p "$2"; mount --rbind "$1" "$2"; shift 2; done; shift; exec "$@"'
    command = ["unshare", "--mount", "sh", "-ec", enter, "sh"]
    command += [word for source, target in binds for word in (str(source), f"{folder}{target}")]
    environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "DEBIAN_FRONTEND": "noninteractive"}
    environment |= {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    subprocess.run([*command, "--", "chroot", str(folder), "sh", "-ec", script], env=environment, check=True)


@contextlib.contextmanager
def scratch_copy(name: str) -> Iterator[Path]:
    """A copy of a root to spoil."""
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        subprocess.run(["cp", "-aT", root(name), folder], check=True)
        yield Path(folder)


def root(name: str) -> Path:
    """Made on first use, and again when its recipe changes. Delete the folder to get newer packages."""
    recipe = RECIPES[name]
    folder = CACHE / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            print(f"Making the system {name} in {folder}; this takes a few minutes, once.", file=sys.stderr)
            draft = CACHE / f"{name}.draft"
            for stale in [draft, *CACHE.glob(f"{name}-{'[0-9a-f]' * 8}")]:
                shutil.rmtree(stale, ignore_errors=True)
            (_extend if recipe.packages else _bootstrap)(recipe, draft)
            draft.rename(folder)
    return folder


def _bootstrap(recipe: Recipe, folder: Path) -> None:
    command = ["unshare", "--mount", "debootstrap", "--variant=minbase", recipe.suite, str(folder)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    # No package may start its daemon: it would be on this machine's network.
    (folder / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
    (folder / "usr/sbin/policy-rc.d").chmod(0o755)
    (folder / "etc/dpkg/dpkg.cfg.d/lab").write_text("force-unsafe-io\n")
    if recipe.suite == "sid":
        # Its index expires within a week, and a snapshot of it serves a test as well. Signatures are still checked.
        (folder / "etc/apt/apt.conf.d/lab").write_text('Acquire::Check-Valid-Until "false";\n')
    (folder / "etc/hostname").unlink(missing_ok=True)
    run_in(folder, "apt-get clean")


def _extend(recipe: Recipe, folder: Path) -> None:
    base = next(name for name, each in RECIPES.items() if each == Recipe(recipe.suite))
    subprocess.run(["cp", "-aT", root(base), folder], check=True)
    install = f"apt-get -qq install -y --no-install-recommends {' '.join(recipe.packages.split())} >/dev/null"
    run_in(folder, f"apt-get -qq update; {install}; apt-get clean; {_UNPACK_KERNEL if recipe.has_kernel else ''}")


if __name__ == "__main__":
    for each in sys.argv[1:]:
        print(root(each))
