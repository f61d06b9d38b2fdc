"""A short run of what `make soak` does at length."""

from soak import NAMES, Soak


def test_a_room_loses_nothing_among_faults(namespaces):
    soak = Soak(namespaces(*NAMES), messages=10_000, seed=1, longest_fault=1)
    soak.run()
    assert soak.counts["claims of delivery checked at once"] > 0
