"""One training, from a site's history to a model that has been through the gate.

    |------------- sources are fitted -------------|-- the ranker's cases --|- gate -|

The sources never see the events that the ranker learns from, or it would trust them too much.
After the gate they are fitted again, on everything.
"""

import gc
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from resource import RUSAGE_SELF, getrusage
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from watchnext.archive.history import History
from watchnext.funnel.blend import Lineup
from watchnext.funnel.request import BLEND, METHOD_NAMES
from watchnext.funnel.scoring import Scoring
from watchnext.models.method import Arrays, pack_texts
from watchnext.models.model import Model
from watchnext.profiles import digest
from watchnext.settings import Settings
from watchnext.training.blending import Blending
from watchnext.training.cases import collect_cases, find_stops
from watchnext.training.dataset import Dataset
from watchnext.training.device import choose_device, repeatable
from watchnext.training.enough import TooLittleData, require_counts
from watchnext.training.fitted import Fitted
from watchnext.training.gate import Verdict, judge, mean_gains, not_finite
from watchnext.training.methods.registry import FITS
from watchnext.training.replay import Replay, seeds_of
from watchnext.training.trial import Contender, Trial

HELD_SHARE, MOST_CASES = 0.3, 17_000
GATE_SHARE, MOST_GATE_CASES = 0.2, 1500
SURVEY_EVERY = 4  # of the gate's cases, for showing how each method does alone
MIN_CASES = 200  # with fewer, the fixed blend stays
LEARNED, FIXED = "the learned blend", "the fixed blend"


class Incumbent(NamedTuple):
    model: Model
    until_ms: int


@dataclass
class Trained:
    passed: bool
    verdict: str
    parts: dict[str, Arrays]
    fits: dict[str, Fitted]
    views: int
    report: dict[str, Any]
    replay: Replay  # at the history's end


def _split(events: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    stops = find_stops(events)["place"]
    returning = ~events["user_id"].is_first_distinct()
    places = stops.filter(returning.gather(stops)).cast(pl.Int64).append(pl.Series([len(events)]))
    held = min(int(len(places) * HELD_SHARE), MOST_CASES)
    gated = min(int(held * GATE_SHARE), MOST_GATE_CASES)
    first, second = places[-1 - held], places[-1 - gated]
    return events[:first], events[first:second], events[second:]


class Training:
    def __init__(
        self,
        history: History,
        settings: Settings,
        note_stage: Callable[[str], None],
        held_out: pl.DataFrame | None = None,
    ) -> None:
        """Loads the history, and keeps no hold on it. `held_out` is what the result's replay will go on to play."""
        self._settings, self._note_stage, self._device = settings, note_stage, choose_device(settings.device)
        self._fits: dict[str, Fitted] = {}
        self._parts: dict[str, Arrays] = {}
        self._blend: dict[str, Any] = {"sources": [], "worth": {}}
        self._seconds: dict[str, float] = {}
        self._scores: dict[str, dict[str, float]] = {"ndcg": {}, "methods": {}}
        self._curves: defaultdict[str, dict[str, list[float]]] = defaultdict(dict)
        with self._stage("loading events"):
            for_sources, for_ranker, for_gate = _split(history.events)
            played = pl.concat(
                [for_ranker, for_gate, for_gate[:0] if held_out is None else held_out], rechunk=True
            )
            self._for_ranker = played[: len(for_ranker)]
            self._for_gate = played.slice(len(for_ranker), len(for_gate))
            self._replay = Replay(history, settings, seeds_of(for_sources, played))
            self._replay.load(for_sources)

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        self._note_stage(name)
        began = time.monotonic()
        yield
        self._seconds[name] = round(self._seconds.get(name, 0) + time.monotonic() - began, 2)

    def run(self, incumbent: Incumbent | None) -> Trained:
        try:
            self._fit_sources(self._replay.dataset())
        except TooLittleData:  # the whole log may still be enough
            self._replay.load(pl.concat([self._for_ranker, self._for_gate]))
            verdict = Verdict(True, "too few views to compare it with anything.")
        else:
            verdict = self._check_finite() or self._learn_blend_and_judge(incumbent)
        gc.collect()  # the gate's models and the ranker's examples
        whole = self._replay.dataset()
        if verdict.passed:
            self._fit_sources(whole)
            verdict = self._check_finite() or verdict
        report = self._report(verdict)
        return Trained(*verdict, self._parts, self._fits, len(whole.videos), report, self._replay)

    def _fit_sources(self, dataset: Dataset) -> None:
        require_counts(len(dataset.videos), len(np.unique(dataset.viewers)), len(np.unique(dataset.videos)))
        viewers = pack_texts(list(map(digest, dataset.user_ids)))
        self._parts["rows"] = {"videos": pack_texts(dataset.video_ids), "viewers": viewers}
        for name, fit in FITS.items():
            with self._stage(f"fitting {name}"):
                self._fits[name] = fit(dataset, self._settings, self._fits.get(name))
            self._parts[name] = self._fits[name].arrays
            for label, losses in self._fits[name].curve.items():
                self._curves[name].setdefault(label, []).extend(losses)

    def _check_finite(self) -> Verdict | None:
        if broken := not_finite(self._parts):
            return Verdict(False, f"training {' and '.join(broken)} gave numbers that are not finite.")
        return None

    def _scoring(self, model: Model | None) -> Scoring:
        self._replay.funnel.use(model)
        return self._replay.funnel.scoring

    def _learn_blend_and_judge(self, incumbent: Incumbent | None) -> Verdict:
        replay = self._replay
        old = f"model {incumbent.model.version}" if incumbent else "no model"
        contenders = {old: Contender(self._scoring(incumbent and incumbent.model))}
        fixed = self._scoring(Model(self._parts))
        contenders[FIXED] = Contender(fixed)
        lineup = Lineup(fixed.learnable)
        with self._stage("replaying events"):
            cases = collect_cases(replay, self._for_ranker, lineup)
        blending = None
        if len(cases) >= MIN_CASES:
            with self._stage("fitting the ranker"), repeatable(self._device, len(cases)):
                blending = Blending(cases, lineup.sources, self._device)
                ranked = Model(self._parts | {"ranker": blending.arrays()})
            contenders[LEARNED] = Contender(self._scoring(ranked))
            replay.funnel.scoring = fixed

        alone = {name: Contender(fixed, name) for name in METHOD_NAMES}  # popular, the baseline, is first
        trial = Trial(replay, contenders, k=10, after_ms=incumbent.until_ms if incumbent else -1)
        survey = Trial(
            replay, alone | {BLEND: contenders.get(LEARNED, contenders[FIXED])}, k=10, every=SURVEY_EVERY
        )
        with self._stage("comparing"):
            newest = collect_cases(replay, self._for_gate, lineup, [trial.ask, survey.ask])
            results = trial.results()
        self._scores = {"ndcg": mean_gains(results), "methods": mean_gains(survey.results())}
        replay.funnel.use(None)  # or these models would stay in memory beside their successors
        if not (blending and judge(results, LEARNED, FIXED).passed):
            return judge(results, FIXED, old)
        with self._stage("fitting the ranker"), repeatable(self._device, len(cases)):
            blending.learn_more(newest)
            self._parts["ranker"] = blending.arrays()
        self._blend = {"sources": list(blending.columns), "worth": blending.worth}
        self._curves["ranker"] = {"training": blending.losses}
        return judge(results, LEARNED, old)

    def _report(self, verdict: Verdict) -> dict[str, Any]:
        return {
            "verdict": verdict.words,
            **self._scores,
            **self._blend,
            "curves": dict(self._curves),
            "facts": {name: fit.facts for name, fit in self._fits.items() if fit.facts},
            "device": str(self._device),
            "seconds": self._seconds,
            "peak_bytes": getrusage(RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024),
        }
