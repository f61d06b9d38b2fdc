"""`make install`, and the Debian package on laptops that have neither the checkout nor Swift."""

import shutil
import subprocess
from pathlib import Path

import pytest

from earshot import ROOT, Earshot
from packages import built, install_package


def output(*command, **options):
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_uninstall_removes_all_that_install_placed(tmp_path):
    places = [f"DESTDIR={tmp_path}", "PREFIX=/opt/a b&c"]
    output("make", "--assume-old=build", "install", *places)
    root = tmp_path / "opt/a b&c"
    assert files_in(root) == [
        "bin/earshot",
        f"lib/earshot/{built('dist').name}",
        "share/applications/earshot.desktop",
        "share/bash-completion/completions/earshot",
        "share/doc/earshot/examples/70-earshot-rfkill.rules",
        "share/doc/earshot/examples/71-earshot-no-autosuspend.rules",
        "share/fish/vendor_completions.d/earshot.fish",
        "share/icons/hicolor/scalable/apps/earshot.svg",
        "share/man/man1/earshot.1",
        "share/systemd/user/earshot.service",
        "share/zsh/site-functions/_earshot",
    ]
    assert output(root / "bin/earshot", "--version").startswith("earshot ")
    assert 'ExecStart="/opt/a b&c/bin/earshot" "daemon"' in (root / "share/systemd/user/earshot.service").read_text()
    assert 'Exec="/opt/a b&c/bin/earshot"' in (root / "share/applications/earshot.desktop").read_text()
    output("make", "uninstall", *places)
    assert files_in(tmp_path) == []


def test_lintian_finds_no_error():
    report = subprocess.run(["lintian", "--allow-root", built("deb")], capture_output=True, text=True)
    assert report.returncode == 0, report.stdout + report.stderr


def test_a_service_from_before_an_upgrade_is_noticed(namespaces):
    ada = Earshot(namespaces("ada", daemons=()).hosts[0])
    ada.host.run("mkdir bin && install $(command -v earshot) bin")
    ada.host.env["PATH"] = "/run/home/bin:" + ada.host.env["PATH"]
    ada.start()
    assert ada.run("peers").err.count("upgrade") == 0
    ada.host.run("cp bin/earshot new && install new bin/earshot")
    for command in ("peers", "status", "chat"):
        assert "before an upgrade; run `earshot stop`" in ada.run(command).err
    assert "before an upgrade" in ada.run("doctor", check=False).out
    ada.run("stop")
    assert "upgrade" not in ada.run("peers").err


@pytest.mark.thorough
def test_the_package_chats_between_two_laptops(laptops):
    toolchain = Path(shutil.which("swift") or "/usr/bin/swift").resolve().parents[1] / "lib/swift"
    hidden = " ".join(str(folder) for folder in (ROOT, toolchain) if folder.exists())
    try:
        for host in laptops.hosts:
            host.run(f"for each in {hidden}; do mkdir -p $each; mount -t tmpfs none $each; done", root=True)
        install_package(*laptops.hosts)
        ada, bob = map(Earshot, laptops.hosts)
        ada.befriend(bob)
        ada.run("send", "bob", "installed")
        assert [message["text"] for message in bob.history(ada)] == ["installed"]
    finally:
        for host in laptops.hosts:
            host.run(f"umount {hidden}", root=True, check=False)
