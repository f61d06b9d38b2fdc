"""The package and the self-contained file on minimal Debian systems, and what `make` says on others."""

import re
import shutil
import subprocess

import pytest

from earshot import ROOT, Earshot
from lab.roots import run_in, scratch_copy
from lab.staging import STAGING
from packages import built


@pytest.fixture(params=["debian-12", "debian-13", "debian-unstable"])
def system(request):
    with scratch_copy(request.param) as folder:
        folder.chmod(0o755)
        yield folder


def chat_from(system, lab, program):
    """Ada's host runs `program` inside that system, as an ordinary user with nothing but a home."""
    host, bob = lab.hosts[0], Earshot(lab.hosts[1])
    bob.configure(accept="all")
    bob.start()
    for folder in ("/proc", "/dev", "/run", STAGING):
        host.run(f"mkdir -p {system}{folder} && mount --rbind {folder} {system}{folder}", root=True)
    for words in (f"connect {bob.host.address}", "invite bob --yes", "send bob hello", "stop"):
        host.run(f"HOME=/run/home chroot --userspec 65534:65534 {system} {program} {words}", root=True)
    assert [message["text"] for message in bob.history(Earshot(host))] == ["hello"]


@pytest.mark.thorough
def test_the_package_installs_and_chats(system, lab):
    install = f"apt-get -qq update; apt-get -qq install -y --no-install-recommends {built('deb')}"
    run_in(system, install, (STAGING, str(STAGING)))
    chat_from(system, lab, "earshot")


@pytest.mark.thorough
def test_the_self_contained_file_chats(system, lab):
    assert not list(system.glob("usr/lib/*/libavahi*"))
    chat_from(system, lab, built("dist"))


def test_the_package_declares_the_glibc_that_packed_relocations_need():
    depends = subprocess.check_output(["dpkg-deb", "--field", built("deb"), "Depends"], text=True)
    assert int(re.search(r"libc6 \(>= 2\.(\d+)\)", depends)[1]) >= 36
    assert "utf8proc" not in depends and "libbluetooth" not in depends


def test_the_self_contained_file_runs_from_a_stick_that_then_goes(namespaces):
    host = namespaces("ada", daemons=()).hosts[0]
    host.env = {}
    host.run(f"install -m 644 {built('dist')} 'my copy.run' && head -c 1000000 'my copy.run' > half.run")
    assert "damaged or incomplete" in host.run("sh half.run links", check=False).err
    assert "set XDG_CACHE_HOME" in host.run("XDG_CACHE_HOME=/usr sh 'my copy.run' links", check=False).err
    jobs = [host.spawn("sh 'my copy.run' links") for _ in range(3)]
    assert [job.wait() for job in jobs] == [0, 0, 0]
    host.run("rm 'my copy.run' && .cache/earshot/program/earshot status")
    loaded = re.findall(r"=> (\S+)", host.run("ldd .cache/earshot/program/earshot").out)
    assert {path.rsplit("/", 1)[1] for path in loaded if "/.cache/" not in path} == {"libc.so.6", "libm.so.6"}
    assert "libavahi-client" in host.run("cat .cache/earshot/program/licences/SOURCES").out


def test_without_apt_what_is_missing_is_named(tmp_path):
    for tool in ("dirname", "sed"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    (tmp_path / "pkg-config").write_text('#!/bin/sh\n[ "$2" != sqlite3 ] && [ "$2" != dbus-1 ]\n')
    (tmp_path / "pkg-config").chmod(0o755)
    result = subprocess.run([ROOT / ".ci/prepare-build"], env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    swift, libraries = result.stderr.splitlines()
    assert result.returncode == 1
    assert "https://www.swift.org/install/linux/" in swift
    assert libraries.endswith(": g++, D-Bus, SQLite")
