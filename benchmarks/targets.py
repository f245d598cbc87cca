"""What each of a site's figures stands beside, and its target."""

from collections.abc import Iterator

from benchmarks.figures import Beside, Figure, Mark, Target
from benchmarks.sites import MOVIELENS, TENTHS

EMPTY_ROUTE = "an empty FastAPI route"
PLAIN_RATE, PLAIN_BYTES, REFIT = "one Redis command a pair", "sorted sets", "refitting implicit's item kNN"
BATCHES, SINGLE_EVENTS, REDIS_BYTES = "events in batches", "one event a request", "Redis memory"
FRESHNESS = "event to another viewer's playlist"
STEADY = "playlist at 500 a second"
UNDER_LOAD = f"{STEADY}, training, 2,000 events a second"
NARROW = " in the rarest category"
TRAINING_MEMORY, WARM_START = "train, peak memory", "warm start"
CLIENT_PLAYLISTS, CLIENT_EVENTS = "Python client, one playlist after another", "Python client, send_events"
JOBS = ("import", "train", "evaluate", "rebuild", "export", WARM_START)
LIST_UNIT = "lists a CPU-second"

# Rates a CPU-second are stated for a machine where the empty route takes this long.
STATED_EMPTY_ROUTE_MICROSECONDS = 69
GORSE = {  # 0.5.11 on PostgreSQL, ml-100k, 8 connections, two cores
    "playlist": {"computed ahead": 700, "live": 200},
    "related": {"computed ahead": 2200},
    BATCHES: {"only stored": 30_400},
    SINGLE_EVENTS: {"only stored": 1060},
}
LEAST_RATES = {
    (MOVIELENS, "playlist"): 1400,
    (MOVIELENS, "related"): 4400,
    (MOVIELENS, BATCHES): 61_000,
    (MOVIELENS, SINGLE_EVENTS): 2150,
    ("1m", BATCHES): 25_000,
}
CEILINGS = {
    f"{STEADY}, p99": 7,
    f"{UNDER_LOAD}, p99": 25,
    f"{FRESHNESS}, p95": 50,
    TRAINING_MEMORY: 8,
    WARM_START: 5,
}
MOST_BYTES_AN_EVENT = {"1m": 200}


class Targets:
    """Remembers the run's figures, since later ones are held against earlier ones."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, str], float] = {}

    def judge(self, site: str, figure: Figure) -> list[Mark]:
        """A site's first figure is its `EMPTY_ROUTE`."""
        self._values[site, figure.what] = figure.value
        marks = [
            *self._stated(site, figure.what),
            *self._against_baselines(site, figure.what),
            *self._against_other_sites(site, figure),
        ]
        return sorted(marks, key=lambda mark: isinstance(mark, Target))

    def _speed(self, site: str) -> float:
        return STATED_EMPTY_ROUTE_MICROSECONDS / self._values[site, EMPTY_ROUTE]

    def _stated(self, site: str, what: str) -> Iterator[Mark]:
        if site == MOVIELENS:
            for how, rate in GORSE.get(what, {}).items():
                yield Beside(f"Gorse, {how}", rate * self._speed(site))
        if (site, what) in LEAST_RATES:
            yield Target("at least", LEAST_RATES[site, what] * self._speed(site))
        if what in CEILINGS:
            yield Target("at most", CEILINGS[what])
        if what == REDIS_BYTES and site in MOST_BYTES_AN_EVENT:
            yield Target("at most", MOST_BYTES_AN_EVENT[site])

    def _against_baselines(self, site: str, what: str) -> Iterator[Mark]:
        if what == f"{FRESHNESS}, p95":
            yield Beside(REFIT, self._values.get((site, REFIT)))
        elif (site, what) == (MOVIELENS, BATCHES):
            yield Beside(PLAIN_RATE, plain := self._values.get((site, PLAIN_RATE)))
            yield Target("at least", plain and plain * 50, "50 times the plain way")
        elif (site, what) == (MOVIELENS, REDIS_BYTES):
            yield Beside(PLAIN_BYTES, plain := self._values.get((site, PLAIN_BYTES)))
            yield Target("at most", plain and plain / 5, "a fifth")

    def _against_other_sites(self, site: str, figure: Figure) -> Iterator[Mark]:
        what, tenth = figure.what, TENTHS.get(site)
        if (unfiltered := what.removesuffix(NARROW)) in ("playlist", "related"):
            if (site, what) == (MOVIELENS, unfiltered):
                return
            yield Beside(f"{unfiltered} on {MOVIELENS}", rate := self._rate(unfiltered, MOVIELENS, site))
            if what != unfiltered or site == "10m":
                yield Target("at least", rate and rate / 2, "within 2 times")
        elif tenth and (figure.unit == LIST_UNIT or what in (CLIENT_PLAYLISTS, CLIENT_EVENTS)):
            yield Beside(f"on {tenth}", rate := self._rate(what, tenth, site))
            yield Target("at least", rate and rate / 2, "within 2 times")
        elif tenth and what in JOBS:
            yield Beside(f"on {tenth}", seconds := self._seconds(what, tenth, site))
            yield Target("at most", seconds and seconds * 12, "within 12 times")

    def _rate(self, what: str, earlier: str, site: str) -> float | None:
        """An earlier site's rate, at the speed that the host has now."""
        rate = self._values.get((earlier, what))
        return rate and rate * self._speed(site) / self._speed(earlier)

    def _seconds(self, what: str, earlier: str, site: str) -> float | None:
        seconds = self._values.get((earlier, what))
        return seconds and seconds * self._speed(earlier) / self._speed(site)
