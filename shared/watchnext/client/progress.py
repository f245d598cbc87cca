"""Telling from a run of statuses when the events that came before the first have taken effect."""

from typing import Any


class Progress:
    """A busy site's lag may never be 0, so this follows each partition's and each journal's position."""

    def __init__(self) -> None:
        self._goals: dict[str, list[int]] = {}

    def is_complete(self, status: dict[str, Any]) -> bool:
        if status["lag"] == 0:
            return True
        if not (positions := status.get("positions")):
            return False
        applied = self._reached(positions, "accepted", "applied")
        return applied and status["ready"] and self._reached(positions, "journaled", "refreshed")

    def _reached(self, positions: dict[str, list[int]], goal: str, done: str) -> bool:
        # An end can go back, since a rebuild starts the journals again.
        wanted = self._goals[goal] = list(map(min, self._goals.get(goal, positions[goal]), positions[goal]))
        return all(at >= end for at, end in zip(positions[done], wanted, strict=True))
