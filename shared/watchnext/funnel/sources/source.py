"""What every source offers."""

from typing import Protocol

import numpy as np

from watchnext.funnel.query import Query
from watchnext.live.tables import look_up, propose
from watchnext.models.method import Opinion


class Source(Protocol):
    name: str
    columns: tuple[str, ...]  # of the scores that it gives
    quotas: np.ndarray  # for each column, how many of its best videos join the blend's candidates
    voice: float  # from 0 to 1: how much its reason tells a viewer

    def consider(self, query: Query, quotas: np.ndarray) -> Opinion | None:
        """Allowed proposals in any order, and a scorer that gives each video a row of columns, or its one score."""
        ...

    def reason(self, query: Query, video: int) -> str: ...


def quotas_for(columns: tuple[str, ...], wanted: dict[str, int]) -> np.ndarray:
    quotas = np.zeros(len(columns), np.int64)
    quotas[[columns.index(column) for column in wanted]] = list(wanted.values())
    return quotas


def opinion_from(videos: np.ndarray, table: np.ndarray, query: Query, quotas: np.ndarray) -> Opinion:
    """For a source whose scores are a table with a row for each video that it knows anything about."""
    proposals = propose(videos, table, quotas, query.allowed)
    return Opinion(proposals, lambda wanted: look_up(videos, table, len(quotas), wanted, query.slots))
