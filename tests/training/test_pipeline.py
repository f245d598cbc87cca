import numpy as np
import pytest

from support.logs import VIDEOS, chained_events, history_of, successor
from watchnext.errors import WatchnextError
from watchnext.events import Event
from watchnext.funnel.request import ListRequest
from watchnext.models.model import Model
from watchnext.settings import Settings
from watchnext.training import pipeline
from watchnext.training.enough import TooLittleData
from watchnext.training.fitted import Fitted
from watchnext.training.pipeline import Incumbent

EVENTS = chained_events(300)


def train(events, incumbent=None, **settings):
    return pipeline.Training(history_of(events), Settings(**settings), lambda _: None).run(incumbent)


@pytest.fixture(scope="module")
def trained():
    return train(EVENTS)


@pytest.fixture
def quick_fits(monkeypatch):
    monkeypatch.setattr(pipeline, "FITS", {"item_knn": pipeline.FITS["item_knn"]})


@pytest.mark.parametrize("method", [None, "candidate_net"])
def test_the_planted_successor_comes_first(trained, method):
    trained.replay.processor.refresher.finish()
    funnel = trained.replay.funnel
    funnel.use(Model(trained.parts))
    requests = [ListRequest(video_id=f"v{video}", method=method) for video in range(VIDEOS)]
    firsts = [
        funnel.mirror.video_ids[funnel.page("playlist", one, funnel.read_viewer(None), 0).picks[0].video]
        for one in requests
    ]
    assert np.mean([first == f"v{successor(video)}" for video, first in enumerate(firsts)]) > 0.9


def test_the_blend_is_learned_and_the_sources_end_up_fitted_on_everything(trained):
    assert trained.passed
    assert "co_views" in trained.report["sources"] and "follows" not in trained.report["sources"]
    assert trained.report["ndcg"]["the learned blend"] > 0.6
    assert trained.views == len(EVENTS)
    assert len(Model(trained.parts).viewer_rows) == 300


def test_a_model_that_loses_to_the_served_one_is_held_back(trained, quick_fits):
    events = EVENTS + chained_events(100, first_viewer=300)
    incumbent = Incumbent(Model(trained.parts, "old"), EVENTS[-1].time_ms)

    with (
        pytest.MonkeyPatch.context() as patch
    ):  # the new model gets no ranker, and a blend that ranks backwards
        patch.setattr("watchnext.funnel.blend.Lineup.fixed_scores", lambda _, table: -table[:, 1])
        patch.setattr(pipeline, "MIN_CASES", 10**9)
        challenger = train(events, incumbent)

    assert not challenger.passed
    assert "for model old" in challenger.verdict


def test_the_gate_uses_only_views_that_the_served_model_has_not_seen(trained, quick_fits):
    again = train(EVENTS, Incumbent(Model(trained.parts, "old"), EVENTS[-6].time_ms))
    assert again.passed
    assert "too few recent views" in again.verdict


def test_a_model_that_is_not_finite_is_held_back(monkeypatch):
    monkeypatch.setattr(pipeline, "FITS", {"wals": lambda *_: Fitted({"vectors": np.float32([[np.nan]])})})
    result = train(EVENTS[:300])
    assert not result.passed
    assert "wals gave numbers that are not finite" in result.verdict


def test_a_small_log_gives_methods_and_the_fixed_blend():
    result = train(EVENTS[:55])
    assert result.passed and result.views == 55
    assert "ranker" not in result.parts and "concatnet" in result.parts


def test_bounces_are_too_little_data(quick_fits):
    with pytest.raises(TooLittleData, match="0 views"):
        train([Event(one.user_id, one.video_id, one.time_ms, watch_seconds=1) for one in EVENTS[:200]])


def test_a_missing_gpu_is_named(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(WatchnextError, match="WATCHNEXT_DEVICE is cuda"):
        train(EVENTS, device="cuda")
