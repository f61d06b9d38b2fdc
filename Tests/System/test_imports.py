"""Holds every module's import lines to the layers that the architecture allows."""

import re
from pathlib import Path

import pytest

SOURCES = Path(__file__).resolve().parents[2] / "Sources"
IMPORT = re.compile(
    r"^\s*(?:@\w+(?:\(.*?\))?\s+|(?:public|package|internal|fileprivate|private)\s+)*"
    r"import\s+(?:(?:struct|class|enum|protocol|typealias|func|var|let)\s+)?(\w+)",
    re.MULTILINE,
)

BASE = {"EarshotCore", "EarshotTransport", "Synchronization"}
# Only modules at the edge may reach the system, and only Apple's API may pull in all of Foundation.
EDGE = BASE | {"EarshotLinux", "CLinux", "Glibc", "Dispatch", "FoundationEssentials"}
ALLOWED = {
    "EarshotCore": set(),
    "EarshotTransport": BASE,
    "EarshotSession": BASE,
    "EarshotTesting": BASE | {"EarshotSession"},
    "EarshotLinux": EDGE,
    "EarshotTLS": EDGE | {"COpenSSL"},
    "EarshotLAN": EDGE | {"CAvahi"},
    "EarshotDBus": EDGE | {"CDBus"},
    "EarshotBluetooth": EDGE | {"EarshotDBus", "CBluetooth"},
    "EarshotWiFi": EDGE | {"EarshotDBus"},
    "Earshot": EDGE | {"EarshotSession", "EarshotTLS", "EarshotLAN", "EarshotDBus", "EarshotBluetooth", "EarshotWiFi"},
    "MultipeerConnectivity": {"Earshot", "Foundation"},
    "MultipeerProduct": set(),
    "Examples": {"Earshot", "Glibc", "Dispatch", "MultipeerConnectivity"},
    "ChatModel": {"EarshotCore"},
    "ChatWire": {"ChatModel"},
    "ChatStore": EDGE | {"ChatModel", "CSQLite", "CUnicode"},
    "ChatCore": {"ChatWire", "ChatStore"},
    "ChatControl": EDGE | {"ChatModel"},
    "ChatPlatform": EDGE | {"Earshot", "EarshotDBus", "EarshotWiFi", "ChatModel", "ChatControl", "ChatStore"},
    "ChatService": EDGE | {"Earshot", "ChatModel", "ChatCore", "ChatControl", "ChatPlatform"},
    # The guest page's process reads no database, and knows the service only by its socket.
    "ChatGuests": EDGE | {"Earshot", "CGuestLibraries", "ChatModel", "ChatControl", "ChatPlatform"},
    "ChatCLI": EDGE | {"CCurses", "ChatGuests", "ChatModel", "ChatWire", "ChatControl", "ChatStore", "ChatPlatform"},
    "ChatMain": {"ChatCLI"},
}
# The command line knows the service only where it starts it, or acts in its place.
STARTS_THE_SERVICE = re.compile(r"ChatCLI/.*(Daemon|NewIdentity)\w*\.swift")


def test_every_module_has_a_rule():
    assert {file.relative_to(SOURCES).parts[0] for file in SOURCES.rglob("*.swift")} == ALLOWED.keys()


@pytest.mark.parametrize("module", ALLOWED)
def test_a_module_imports_only_what_it_may(module):
    breaches = []
    for file in sorted((SOURCES / module).rglob("*.swift")):
        name = str(file.relative_to(SOURCES))
        allowed = ALLOWED[module] | ({"ChatService"} if STARTS_THE_SERVICE.fullmatch(name) else set())
        breaches += [f"{name} imports {found}" for found in IMPORT.findall(file.read_text()) if found not in allowed]
    assert breaches == []


def test_every_form_of_import_is_seen():
    source = "import A\n@_exported import B\n  @preconcurrency public import struct C.D\n// import E\n"
    assert IMPORT.findall(source) == ["A", "B", "C"]


def test_the_package_can_be_depended_on():
    manifest = (SOURCES.parent / "Package.swift").read_text()
    assert "unsafeFlags" not in manifest
    assert ".package(" not in manifest
