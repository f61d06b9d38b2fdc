"""The library as another developer gets it: through the README, the examples and a package dependency."""

import re
import shutil
import subprocess

import pytest

from earshot import ROOT
from lab.host import eventually
from lab.staging import stage

MANIFEST = """// swift-tools-version: 6.0
import PackageDescription

let package = Package(
  name: "Greeter",
  dependencies: [.package(url: "{url}", from: "0.1.0")],
  targets: [
    .executableTarget(name: "Greeter", dependencies: [.product(name: "Earshot", package: "earshot")]),
    .executableTarget(name: "Classic", dependencies: [.product(name: "MultipeerConnectivity", package: "earshot")]),
  ]
)
"""


def readme_example():
    return re.search(r"```swift\n(import Earshot\n.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]


def test_every_example_in_the_docs_is_in_a_file_that_is_compiled():
    def words(text):
        return " ".join(text.split())

    compiled = [words(file.read_text()) for top in ("Sources", "Tests") for file in (ROOT / top).rglob("*.swift")]
    pages = "".join(page.read_text() for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")])
    examples = re.findall(r"```swift\n(.*?)```", pages, re.DOTALL)
    assert readme_example() in examples
    assert [example for example in examples if not any(words(example) in file for file in compiled)] == []


@pytest.mark.thorough
def test_a_separate_package_builds_without_warnings_and_exchanges_a_message(namespaces, tmp_path):
    library, app = tmp_path / "earshot", tmp_path / "greeter"
    for folder in ("Sources", "Tests"):
        shutil.copytree(ROOT / folder, library / folder)
    shutil.copy(ROOT / "Package.swift", library)
    commit = "git -c user.name=test -c user.email=test@example.invalid commit -qm release"
    subprocess.run(f"git init -q && git add . && {commit} && git tag 0.1.0", shell=True, cwd=library, check=True)
    (app / "Sources/Greeter").mkdir(parents=True)
    shutil.copytree(ROOT / "Sources/Examples/Multipeer", app / "Sources/Classic")
    (app / "Package.swift").write_text(MANIFEST.format(url=library.as_uri()))
    (app / "Sources/Greeter/main.swift").write_text(readme_example())
    build = subprocess.run(["swift", "build", "-debug-info-format", "none"], cwd=app, capture_output=True, text=True)
    assert build.returncode == 0, build.stdout + build.stderr
    assert "warning" not in build.stdout + build.stderr

    greeter = stage(app / ".build/debug/Greeter") / "Greeter"
    # As root, since the toolchain's libraries may be closed to others.
    hosts = namespaces("ada", "bob").hosts
    ada, bob = (host.spawn(f"exec stdbuf -oL {greeter} {host.name}", root=True) for host in hosts)
    ada.expect("^bob: Hello, ada!")
    bob.expect("^ada: Hello, bob!")
    assert "libFoundation.so" not in hosts[0].run(f"ldd {greeter}", root=True).out

    classic = stage(app / ".build/debug/Classic") / "Classic"
    ada, bob = (host.spawn(f"exec {classic} {host.name}", root=True) for host in hosts)
    ada.expect("found bob")
    ada.write("/invite bob\n")
    bob.expect("ada wants to chat")
    bob.write("/accept\n")
    ada.expect("bob is connected")
    ada.write("hello\n")
    bob.expect("<ada> hello")


def test_the_example_chat_makes_a_group_and_sends_a_file(namespaces):
    hosts = namespaces("ada", "bob", "cy").hosts
    chats = [host.spawn(f"cd && echo notes > {host.name}.txt && exec ExampleChat {host.name}") for host in hosts]
    for chat in chats:
        for _ in range(2):
            chat.expect("has joined")
    chats[0].write("hello all\n/file ada.txt\n")
    for host, chat in zip(hosts[1:], chats[1:], strict=True):
        chat.expect("<ada> hello all")
        chat.expect("ada sent received/ada.txt")
        assert host.run("cat ~/received/ada.txt").out == "notes\n"
    chats[0].close_input()
    chats[1].expect(r"ada has gone \(left\)")


@pytest.mark.thorough
def test_two_apps_run_side_by_side_over_bluetooth(laptops):
    laptops.set_wifi(laptops.hosts[1], working=False)
    apps = {
        kind: [host.spawn(f"exec ExampleChat {host.name}-{kind} {kind}") for host in laptops.hosts]
        for kind in ("chess", "radio")
    }
    for kind, (ada, bob) in apps.items():
        ada.expect(f"found bob-{kind}, who is chatty", timeout=90)
        eventually(lambda a=ada, b=bob: "has joined" in a.out and "has joined" in b.out, "both have joined", 90)
        ada.write(f"about {kind}\n")
        bob.expect(rf"<ada-{kind}> about {kind} \(by Bluetooth")
    assert all("radio" not in chat.out for chat in apps["chess"])
    assert all("chess" not in chat.out for chat in apps["radio"])
