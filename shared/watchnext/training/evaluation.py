"""Comparing every method on a site's own log, by replaying it through the serving code."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from watchnext.archive.history import History
from watchnext.errors import WatchnextError
from watchnext.funnel.request import BLEND, MethodName
from watchnext.models.model import Model
from watchnext.profiles import digest
from watchnext.settings import Settings
from watchnext.training.cases import find_stops
from watchnext.training.enough import require_enough
from watchnext.training.measures import measure_lists, measure_ratings
from watchnext.training.pipeline import Trained, Training
from watchnext.training.trial import Contender, Trial

FORMAT = 1
TRAINING_SHARE = 0.9
MOST_CASES = 25_000  # beyond this, evenly spaced ones are scored


def evaluate(
    history: History,
    held_out: pl.DataFrame | None,
    settings: Settings,
    k: int,
    methods: Sequence[MethodName],
    note_stage: Callable[[str], None],
) -> dict[str, Any]:
    """Train as the trainer would, then ask for a playlist before each held-out event and only then apply it."""
    if held_out is None:
        cut = int(TRAINING_SHARE * len(history.events))
        history, held_out = replace(history, events=history.events[:cut]), history.events[cut:]
    require_enough(history.events)
    trained = Training(history, settings, note_stage, held_out).run(None)
    replay, model = trained.replay, Model(trained.parts)
    replay.funnel.use(model)
    scoring = replay.funnel.scoring

    trial = Trial(
        replay, {BLEND: Contender(scoring)} | {name: Contender(scoring, name) for name in methods}, k
    )
    stops = find_stops(held_out)["place"].to_numpy()
    for count, (place, event) in enumerate(replay.play(held_out, stops[:: len(stops) // MOST_CASES + 1])):
        if not count % 200:
            note_stage(f"replaying held-out events: {place / len(held_out):.0%}")
        trial.ask(event)
    results = trial.results()
    if not len(results.viewers):
        raise WatchnextError(
            "No held-out event is a new view by a viewer with a past, so nothing can be scored."
        )

    replay.funnel.catch_up()
    catalogue = int(replay.funnel.catalog.recommendable().sum())
    scores = {
        name: measure_lists(
            lists, results.upcoming, results.viewers, replay.mirror.viewers, max(catalogue, 1)
        )
        for name, lists in results.lists.items()
    }
    for name, errors in _rating_errors(trained, model, history.events, held_out).items():
        scores.get(name, {}).update(errors)
    cases, viewers = len(results.viewers), len(set(results.viewers))
    return {
        "format": FORMAT,
        "k": k,
        "training_events": len(history.events),
        "held_out_events": len(held_out),
        "cases": cases,
        "viewers": viewers,
        "summary": f"Trained on {len(history.events):,} events; scored on {cases:,} next views by {viewers:,} viewers. "
        "± is half of a 95% interval over viewers.",
        "methods": dict(sorted(scores.items(), key=lambda item: -item[1]["ndcg"])),
        "training": trained.report,
    }


def _rating_errors(
    trained: Trained, model: Model, training: pl.DataFrame, held_out: pl.DataFrame
) -> dict[str, dict[str, Any]]:
    """Of the models as trained, with no held-out rating folded in."""
    rated = held_out.filter(pl.col("rating").is_not_null(), pl.col("type").is_in(["watch", "rate"]))
    if rated.is_empty() or training["rating"].is_null().all():
        return {}
    viewers = np.array([model.viewer_rows.get(digest(one), -1) for one in rated["user_id"]], np.int32)
    videos = np.array([model.video_rows.get(one, -1) for one in rated["video_id"]], np.int32)
    return {
        name: measure_ratings(
            fit.predict_ratings(viewers, videos), rated["rating"].to_numpy(), rated["user_id"].to_list()
        )
        for name, fit in trained.fits.items()
        if fit.predict_ratings
    }
