"""Builds what users install, from the release build."""

import functools
import os
import subprocess
from pathlib import Path

from earshot import ROOT
from lab.host import Host
from lab.staging import stage


@functools.cache
def built(kind: str) -> Path:
    """`kind` is deb or dist. Every host sees the file."""
    maintainer = {"MAINTAINER": "Earshot maintainers <maintainers@earshot.example>"}
    script = [ROOT / "Sources/Packaging" / kind, stage()]
    return Path(subprocess.check_output(script, env=os.environ | maintainer, text=True).strip())


def install_package(*hosts: Host) -> None:
    jobs = [host.spawn(f"dpkg -i --no-triggers {built('deb')}", root=True) for host in hosts]
    for host, job in zip(hosts, jobs, strict=True):
        assert job.wait(240) == 0, job.err
        host.env = {}
        assert host.run("command -v earshot").out == "/usr/bin/earshot\n"
