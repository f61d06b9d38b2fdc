"""Builds the source and its tests with Debian 13's own Swift, in a system of its own."""

from pathlib import Path

from lab.roots import root, run_in

CHECKOUT = Path(__file__).resolve().parents[2]

# The copy keeps root's files out of the checkout, and its times let the next build be incremental.
SCRIPT = """
    rm -rf /work
    mkdir /work
    cp -a /checkout/.ci /checkout/Makefile /checkout/Package.swift /checkout/Sources /checkout/Tests /work
    cd /work
    .ci/install-packages make
    swift --version
    flags="--scratch-path /build -Xswiftc -warnings-as-errors"
    # Some errors show only in a release build, which compiles each module as a whole.
    make build SWIFT_FLAGS="$flags"
    # Its optimiser has made working code crash.
    mkdir /work/home
    tar xzf Tests/Fixtures/format-1/ada.tar.gz -C /work/home
    HOME=/work/home /build/release/earshot history bob | grep 'Lunch?'
    swift build --build-tests $flags
    # Its Foundation is another too.
    users='^(ChatTests|MultipeerTests|Fuzz)[.]|JSON'
    swift test --skip-build --scratch-path /build --filter "$users" | tail -n 40 | tee /tmp/results
    grep -q 'Test run with [1-9].* passed' /tmp/results
    EARSHOT_ONLY_SIMULATIONS=1 swift test -c release -Xswiftc -enable-testing --scratch-path /simulate --quiet
"""

run_in(root("oldest-swift"), SCRIPT, (CHECKOUT, "/checkout"))
