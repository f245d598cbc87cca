import msgspec
import numpy as np
import pytest

from support.logs import START_MS, chained_events, history_of
from watchnext.events import Event
from watchnext.funnel.blend import Lineup
from watchnext.models.method import pack_texts
from watchnext.models.model import Model
from watchnext.profiles import digest
from watchnext.settings import Settings
from watchnext.training.cases import SAMPLED, _sample, collect_cases
from watchnext.training.methods.registry import FITS
from watchnext.training.replay import Replay, seeds_of


def cases_of(events, loaded, methods=()):
    history, settings = history_of(events), Settings()
    replay = Replay(history, settings)
    replay.load(history.events[:loaded])
    dataset = replay.dataset()
    rows = {
        "videos": pack_texts(dataset.video_ids),
        "viewers": pack_texts(list(map(digest, dataset.user_ids))),
    }
    replay.funnel.use(
        Model({"rows": rows} | {name: FITS[name](dataset, settings, None).arrays for name in methods})
    )
    cases = collect_cases(replay, history.events[loaded:], Lineup(replay.funnel.scoring.learnable))
    return cases, replay.mirror.video_ids


def test_scrambling_later_events_changes_no_earlier_feature():
    events, loaded, kept = chained_events(120), 700, 900
    random = np.random.default_rng(1)
    scrambled = events[:kept] + [
        msgspec.structs.replace(
            event, video_id=f"v{random.integers(200)}", user_id=f"u{random.integers(120)}"
        )
        for event in events[kept:]
    ]

    (honest, _), (other, _) = (cases_of(log, loaded, FITS) for log in (events, scrambled))

    earlier = [case for case in honest if case.place < kept - loaded]
    assert len(earlier) > 100
    for case, twin in zip(earlier, other, strict=False):
        assert (case.place, case.videos.tolist()) == (twin.place, twin.videos.tolist())
        np.testing.assert_array_equal(case.table, twin.table)
    assert honest[-1].table.tobytes() != other[-1].table.tobytes()


def test_a_case_is_judged_by_how_it_ended():
    past, at = chained_events(60), START_MS + 10**8
    script = [
        ("v0", {}),
        ("v7", {"watch_seconds": 2}),  # a first heartbeat, of a view that goes on
        ("v7", {"watch_seconds": 900}),
        ("v14", {"watch_seconds": 100}),
        ("v21", {"watch_seconds": 3}),
        ("v28", {"type": "dislike"}),
        ("v35", {"type": "impression", "playlist_id": "p"}),
        ("v42", {"type": "impression", "playlist_id": "p"}),
        ("v42", {}),
    ]
    events = [Event("new", video_id, at + step, **fields) for step, (video_id, fields) in enumerate(script)]

    cases, video_ids = cases_of(past + events, len(past))

    weights = {video_ids[video]: case.weight for case in cases for video in case.videos[case.targets]}
    assert weights["v7"] == pytest.approx(3 * weights["v14"])  # nine times the watch time
    assert weights["v14"] > 0 and weights["v42"] > 0
    assert max(weights["v21"], weights["v28"], weights["v35"]) < 0


@pytest.mark.parametrize("size", [0, 10, SAMPLED, 500])
def test_sampled_rivals_stand_for_all_and_keep_the_strongest(size):
    scores = np.random.default_rng(size).normal(size=size)
    kept, stands_for = _sample(scores, SAMPLED, seed=size)
    assert len(set(kept)) == len(kept) == min(size, SAMPLED)
    assert np.exp(stands_for).sum() == pytest.approx(size)
    assert set(np.argsort(-scores)[:10]) <= set(kept)


def test_keeping_only_the_seeds_rows_changes_no_feature():
    history, tables = history_of(chained_events(120)), []
    past, played = history.events[:-20], history.events[-20:]
    for seeds in (None, few := seeds_of(past, played)):
        replay = Replay(history, Settings(), seeds)
        replay.load(past)
        cases = collect_cases(replay, played, Lineup(replay.funnel.scoring.learnable))
        tables.append(np.concatenate([case.table for case in cases]))
    assert len(few) < past["video_id"].n_unique()
    np.testing.assert_array_equal(*tables)


def test_a_data_set_holds_each_view_once_in_time_order():
    events = [
        Event("a", "long", 30, watch_seconds=50),
        Event("b", "long", 10, "like"),
        Event("a", "other", 20, watch_fraction=1.5, rating=4),
        Event("b", "other", 15, watch_seconds=1),
    ]
    history = history_of(sorted(events, key=lambda event: event.time_ms))
    history.change("videos", {"video_id": "long", "duration_seconds": 200})
    replay = Replay(history, Settings())
    replay.load(history.events)

    dataset = replay.dataset()

    assert (dataset.user_ids, dataset.video_ids) == (["b", "a"], ["long", "other"])
    columns = (
        dataset.viewers,
        dataset.videos,
        dataset.times_ms,
        dataset.ratings,
        dataset.fractions,
        dataset.weights,
    )
    expected = [[0, 0, 10, np.nan, np.nan, 2.5], [1, 1, 20, 4, 1, 1], [1, 0, 30, np.nan, 0.25, 1]]
    np.testing.assert_array_equal(np.transpose(columns), expected)
