"""Shows figures as they come, and carries the run past a step that fails."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from benchmarks.figures import Figure, show, show_note
from benchmarks.targets import Targets


class Report:
    def __init__(self) -> None:
        self.failed: list[str] = []
        self._targets = Targets()

    def add(self, site: str, figures: Iterable[Figure]) -> None:
        for figure in figures:
            show(figure, *self._targets.judge(site, figure))

    @contextmanager
    def attempt(self, step: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.failed.append(step)
            traceback.print_exc()
            show_note(f"{step}: FAILED with {type(error).__name__}")
