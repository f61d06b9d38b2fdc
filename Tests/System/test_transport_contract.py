"""One contract holds for every transport, between two laptops."""

import pytest


@pytest.mark.parametrize("kind", ["tcp", "rfcomm", "le"])
def test_contract(laptops, kind):
    ada, bob = laptops.hosts
    server = bob.spawn(f"exec TransportProbe serve {kind}")
    assert "passed: close reaches the dialler" in ada.run(f"TransportProbe check {kind}", timeout=180).out
    assert server.wait() == 0, server.err
