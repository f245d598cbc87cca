"""A measured number, what it is held against, and the line that shows both."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str


@dataclass(frozen=True)
class Beside:
    """A peer or baseline in the figure's unit. None if this run has not measured it."""

    what: str
    value: float | None

    def describe(self, figure: Figure) -> str:
        return f"{self.what}: {'not measured' if self.value is None else rounded(self.value)}"


@dataclass(frozen=True)
class Target:
    """A bound in the figure's unit. None if it rests on something that this run has not measured."""

    side: Literal["at least", "at most"]
    bound: float | None
    why: str = ""

    def verdict(self, value: float) -> Literal["met", "missed", "not judged"]:
        if self.bound is None or math.isinf(self.bound):
            return "not judged"
        within = value >= self.bound if self.side == "at least" else value <= self.bound
        return "met" if within else "missed"

    def describe(self, figure: Figure) -> str:
        bound = "" if self.bound is None else f" {self.side} {rounded(self.bound)}"
        why = f" ({self.why})" if self.why else ""
        return f"target{bound}{why}: {self.verdict(figure.value)}"


Figures = Iterator[Figure]
Mark = Beside | Target


def percentiles(what: str, latencies_ms: np.ndarray) -> Figures:
    for share in (50, 95, 99):
        yield Figure(f"{what}, p{share}", float(np.percentile(latencies_ms, share)), "ms")


def rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def show(figure: Figure, *marks: Mark) -> None:
    described = "; ".join(mark.describe(figure) for mark in marks)
    print(f"  {figure.what:<62}{rounded(figure.value):>10} {figure.unit:<22}{described}".rstrip(), flush=True)


def show_heading(words: str) -> None:
    print(f"\n{words}", flush=True)


def show_note(words: str) -> None:
    print(f"  {words}", flush=True)
