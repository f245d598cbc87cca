"""A seeded, simulated video site of any size, for the demo and the benchmarks."""

from watchnext.simulator.site import Site

__all__ = ["Site"]
