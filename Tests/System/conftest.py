"""The fixtures that give scenarios their hosts. See docs/testing.md."""

import contextlib
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from lab.host import Host
from lab.laptops import Laptops
from lab.namespaces import Namespaces

pytest.register_assert_rewrite(
    "bluez", "connections", "direct", "earshot", "fixture", "meshes", "packages", "screen", "soak", "story", "transfers"
)
pytest.register_assert_rewrite("browsers", "guests")

from earshot import Earshot, install, stage_binaries  # noqa: E402
from packages import install_package  # noqa: E402
from visitors import Visitors  # noqa: E402

HOSTS = pytest.StashKey[list[Host]]()
LABS_USED = pytest.StashKey[set[str]]()
EMULATED_LABS = ("laptops", "desktops", "one_of_each")
PRINT_LOGS = """
    find /run/home /run/log -type f \\( -name '*.log' -o -name bluetoothd \\) -exec tail -v -n 80 {} +
    [ ! -d /run/systemd/system ] || journalctl -n 30 -u bluetooth -u NetworkManager
"""


@pytest.fixture(scope="session")
def binaries() -> Path:
    return stage_binaries()


@pytest.fixture(scope="session")
def boot() -> Iterator[Callable[..., Laptops]]:
    """Boots ada and bob, and ends the machines before them: those have had their tests, and would slow these down."""
    with contextlib.ExitStack() as running:

        def replace(*desktops: str) -> Laptops:
            running.close()
            return running.enter_context(Laptops("ada", "bob", desktops=desktops))

        yield replace


@pytest.fixture(scope="session")
def laptops(binaries: Path, boot: Callable[..., Laptops]) -> Laptops:
    """The emulated laptops ada and bob, booted once and reset between tests."""
    return boot()


@pytest.fixture(scope="session")
def desktops(boot: Callable[..., Laptops]) -> Laptops:
    """Ada and Bob on Debian 13 desktops, with the package installed and no network."""
    lab = boot("ada", "bob")
    install_package(*lab.hosts)
    return lab


@pytest.fixture(scope="session")
def one_of_each(binaries: Path, boot: Callable[..., Laptops]) -> Laptops:
    """Ada on a desktop and Bob on a laptop."""
    return boot("ada")


def _emulated_lab(item: pytest.Function | pytest.FixtureRequest) -> str:
    """The name of the test's fixture of emulated machines, or an empty one."""
    return next((name for name in EMULATED_LABS if name in item.fixturenames), "")


@pytest.fixture(autouse=True)
def _fresh_laptops(request: pytest.FixtureRequest) -> None:
    if not (name := _emulated_lab(request)):
        return
    lab: Laptops = request.getfixturevalue(name)
    if name != "desktops":
        install(request.getfixturevalue("binaries"), lab.hosts)
    used = request.session.stash.setdefault(LABS_USED, set())
    if name in used:
        lab.reset()
    used.add(name)
    request.node.stash.setdefault(HOSTS, []).extend(lab.hosts)


@pytest.fixture
def namespaces(request: pytest.FixtureRequest, binaries: Path) -> Iterator[Callable[..., Namespaces]]:
    """`namespaces("ada", "bob")` starts Wi-Fi-only hosts that last for this test; `daemons=()` leaves them bare."""
    with contextlib.ExitStack() as labs:

        def start(*names: str, **options: Any) -> Namespaces:
            lab = labs.enter_context(Namespaces(*names, **options))
            install(binaries, lab.hosts)
            request.node.stash.setdefault(HOSTS, []).extend(lab.hosts)
            return lab

        yield start


@pytest.fixture
def lab(namespaces: Callable[..., Namespaces]) -> Namespaces:
    return namespaces("ada", "bob")


@pytest.fixture
def pair(lab: Namespaces) -> tuple[Earshot, Earshot]:
    """Ada and Bob, who are contacts."""
    ada, bob = map(Earshot, lab.hosts)
    ada.befriend(bob)
    return ada, bob


@pytest.fixture
def ada(lab: Namespaces) -> Earshot:
    """With her service running."""
    ada = Earshot(lab.hosts[0])
    ada.start()
    return ada


@pytest.fixture
def visitors(lab: Namespaces) -> Iterator[Visitors]:
    """They call from the lab's last host."""
    with contextlib.closing(Visitors(lab, lab.hosts[-1])) as visitors:
        yield visitors


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    """Laptops take processor time even when idle, so they boot last, and in only one of the workers."""
    for item in items:
        if name := _emulated_lab(item):
            item.add_marker(pytest.mark.xdist_group("laptops"))
            item.add_marker(name)
    items.sort(key=lambda item: ("", *EMULATED_LABS).index(_emulated_lab(item)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and report.when != "teardown":
        for host in item.stash.get(HOSTS, []):
            with contextlib.suppress(TimeoutError, OSError):
                logs = host.run(PRINT_LOGS, root=True, timeout=15, check=False).out
                report.sections.append((f"logs of {host.name}", logs))
    return report
