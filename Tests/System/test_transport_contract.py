"""One contract holds for every transport, between two laptops."""

import pytest


@pytest.mark.parametrize("kind", [pytest.param("tcp", marks=pytest.mark.thorough), "rfcomm", "le"])
def test_contract(laptops, kind):
    ada, bob = laptops.hosts
    server = bob.spawn(f"exec TransportProbe serve {kind}")
    checker = ada.run(f"TransportProbe check {kind}", timeout=180, check=False)
    assert "passed: close reaches the dialler" in checker.out, checker.out + checker.err
    assert server.wait() == 0, server.err
