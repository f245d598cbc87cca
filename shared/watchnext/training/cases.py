"""The ranker's examples: playlist requests as they stood just before each event, and what came of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from watchnext.events import Event
from watchnext.funnel.blend import Candidates, Lineup
from watchnext.funnel.query import Query
from watchnext.live.history import DISLIKED, VIEWED
from watchnext.models.ranker import column_bounds
from watchnext.training.replay import Replay

SAMPLED = 64  # the candidates kept of a case
TOUCHES_A_LIST = 5
REJECTION_WEIGHT = 0.5
USUAL_SECONDS = 300  # for a video of unknown length


@dataclass
class Case:
    place: int  # of its event
    user_id: str
    videos: np.ndarray  # candidates, those that the event names first
    named: int
    table: np.ndarray
    bounds: np.ndarray  # the lowest and highest of each column, over all candidates
    proposers: np.ndarray  # for each candidate, a bit for each source
    stands_for: np.ndarray  # log of the candidates that each sampled one stands for
    targets: np.ndarray = field(init=False)  # bool, by candidate
    weight: float = 0.0  # above 0: the target was watched; below: the targets were turned down


def find_stops(events: pl.DataFrame) -> pl.DataFrame:
    """The `place` of each viewer's first touch of a video, and of some lists shown, with its `videos`."""
    events = events.select("user_id", "video_id", "type", "playlist_id", "time_ms").with_row_index("place")
    events = events.filter(~pl.col("type").is_in(["search", "clear"]))
    shown = pl.col("type") == "impression"
    touches = events.filter(~shown).select("place", "user_id", "video_id")
    touches = touches.unique(["user_id", "video_id"], keep="first", maintain_order=True)
    same_list = pl.coalesce("playlist_id", pl.col("time_ms").cast(pl.String))
    lists = (
        events.filter(shown).group_by("user_id", same_list).agg(pl.min("place"), videos=pl.col("video_id"))
    )
    lists = lists.select("place", "videos").sort("place")
    lists = lists.gather_every(len(lists) * TOUCHES_A_LIST // max(len(touches), 1) + 1)
    return pl.concat([touches.select("place", videos=pl.concat_list("video_id")), lists]).sort("place")


def collect_cases(
    replay: Replay, events: pl.DataFrame, lineup: Lineup, onlookers: Sequence[Callable[[Event], None]] = ()
) -> list[Case]:
    """Play the events. Each onlooker is called wherever a case could be made."""
    stops, cases = find_stops(events), []
    named = dict(stops.iter_rows())
    for place, event in replay.play(events, stops["place"].to_numpy()):
        for look in onlookers:
            look(event)
        query = replay.query(event)
        if len(query.seeds) and (case := make_case(query, lineup, place, named[place])):
            cases.append(case)
    return label(cases, events, replay)


def make_case(query: Query, lineup: Lineup, place: int, video_ids: list[str]) -> Case | None:
    """None where no candidate is one that the event names, since no ranking could then have helped."""
    numbers = [query.mirror.numbers[one] for one in video_ids if one in query.mirror.numbers]
    if not (numbers := [video for video in numbers if query.allowed[video]]):
        return None
    candidates = lineup.gather(query)
    is_named = (candidates.videos[:, None] == numbers).any(1)
    if not is_named.any():
        return None
    fixed = lineup.fixed_scores(candidates.table)
    others = np.flatnonzero(~is_named)
    named = np.flatnonzero(is_named)[: SAMPLED // 4]
    kept, stands_for = _sample(fixed[others], SAMPLED - len(named), place)
    kept = np.concatenate((named, others[kept]))
    table = candidates.table
    return Case(
        *(place, query.request.user_id or "", candidates.videos[kept], len(named), table[kept]),
        *(column_bounds(table), _proposers(candidates, query.slots)[kept]),
        np.concatenate((np.zeros(len(named)), stands_for)),
    )


def _sample(scores: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The strongest rivals, and an even spread of the rest that stands for all of those."""
    if len(scores) <= count:
        return np.arange(len(scores)), np.zeros(len(scores))
    order, sure = np.argsort(-scores), count // 3
    stride = (len(scores) - sure) / (count - sure)
    spread = sure + ((np.arange(count - sure) + seed * 0.618034 % 1) * stride).astype(int)
    stands_for = np.full(count, np.log(stride))
    stands_for[:sure] = 0
    return np.concatenate((order[:sure], order[spread])), stands_for


def _proposers(candidates: Candidates, slots: np.ndarray) -> np.ndarray:
    bits = np.zeros(len(candidates.videos), np.int32)
    slots[candidates.videos] = np.arange(len(bits))
    for bit, opinion in enumerate(candidates.opinions):
        if opinion and len(opinion.proposals):
            bits[slots[opinion.proposals]] |= 1 << bit
    return bits


def label(cases: list[Case], events: pl.DataFrame, replay: Replay) -> list[Case]:
    """Judge each case by how things ended, since a view's first heartbeat looks like a bounce."""
    types, duration = events["type"].to_list(), replay.funnel.catalog.duration
    seconds = np.full(len(cases), np.nan)
    for index, case in enumerate(cases):
        entries = replay.viewer(case.user_id).entries
        case.targets = np.arange(len(case.videos)) < case.named
        if types[case.place] == "impression":
            case.targets &= ~np.isin(case.videos, entries["video"])
            case.weight = -REJECTION_WEIGHT * case.targets.any()
            continue
        for entry in entries[entries["video"] == case.videos[0]]:
            case.weight = 1.0 if entry["flags"] & (VIEWED | DISLIKED) == VIEWED else -REJECTION_WEIGHT
            if case.weight > 0:
                length = duration[entry["video"]]
                length = length if length > 0 else USUAL_SECONDS
                seconds[index] = np.fmax(entry["seconds"], entry["fraction"] * length)
    if (timed := np.flatnonzero(seconds > 0)).size:
        # The square root, so that long videos do not win on length alone.
        weights = np.sqrt(np.clip(seconds[timed] / np.median(seconds[timed]), 0.04, 9))
        for index, weight in zip(timed.tolist(), weights / weights.mean(), strict=True):
            cases[index].weight = float(weight)
    return [case for case in cases if case.weight]
