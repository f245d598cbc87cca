import json

import numpy as np
import polars as pl
import pytest

from watchnext.catalog import VIDEOS
from watchnext.errors import BadInput
from watchnext.events import parse_events
from watchnext.fields import parse_rows
from watchnext.profiles import PROFILES
from watchnext.simulator import Site, vocabulary
from watchnext.simulator.pool import Pool

NOW_MS = 1_800_000_000_000


def small_site(seed=0):
    return Site(videos=2000, viewers=1500, now_ms=NOW_MS, seed=seed)


def body(frame):
    return json.dumps(frame.to_dicts()).encode()


@pytest.fixture(scope="module")
def watches():
    """Each watch with its video's fields, and with `before_` those of the viewer's previous watch."""
    site = small_site()
    videos = site.videos().with_columns(topic=pl.col("categories").list.first())
    rows = site.history(60_000).filter(type="watch").join(videos, on="video_id", maintain_order="left")
    earlier = pl.col("video_id", "topic", "channel", "series", "episode").shift().over("user_id")
    return rows.with_columns(earlier.name.prefix("before_")).join(site.users(), on="user_id")


def test_the_seed_decides_everything():
    def frames(site):
        return [
            site.videos(),
            site.users(),
            site.history(3000),
            site.upload(3, NOW_MS),
            site.live(50, NOW_MS),
        ]

    for first, again, other in zip(*(frames(small_site(seed)) for seed in (1, 1, 2)), strict=True):
        assert first.equals(again) and not first.equals(other)


@pytest.mark.parametrize(
    ("videos", "viewers", "events"), [(1, 1, 0), (1, 1, 50), (7, 3, 1), (500, 200, 5000)]
)
def test_the_product_accepts_a_site_of_any_size(videos, viewers, events):
    site = Site(videos=videos, viewers=viewers, now_ms=NOW_MS)
    history = site.history(events)
    assert len({video["video_id"] for video in parse_rows(VIDEOS, body(site.videos()))}) == videos
    assert len(parse_rows(PROFILES, body(site.users()))) == viewers
    assert len(parse_events(body(history), NOW_MS)) == events
    assert history["timestamp"].is_sorted() and (history["timestamp"] < NOW_MS).all()


def test_an_empty_site_is_refused():
    with pytest.raises(BadInput, match="needs videos"):
        Site(videos=0, viewers=5, now_ms=NOW_MS)


def test_every_topic_has_its_words():
    sizes = {(len(topic.subjects), len(topic.phrases)) for topic in vocabulary.TOPICS}
    assert sizes == {(vocabulary.SUBJECTS_A_TOPIC, vocabulary.PHRASES_A_TOPIC)}


def test_nobody_watches_a_video_before_it_is_out_or_beyond_its_end(watches):
    assert (watches["timestamp"] >= watches["published_at"]).all()
    assert (watches["watch_seconds"] <= watches["duration_seconds"]).all()


def test_there_are_bounces_and_a_long_tail(watches):
    assert 0.05 < (watches["watch_seconds"] < 10).mean() < 0.3
    counts = watches["video_id"].value_counts(sort=True)["count"]
    assert counts.head(200).sum() > 0.4 * counts.sum()
    assert len(counts) > 1500


def test_the_next_video_follows_from_the_last(watches):
    assert (watches["topic"] == watches["before_topic"]).mean() > 0.5
    assert (watches["channel"] == watches["before_channel"]).mean() > 0.2
    after_a_pilot = watches.filter(before_episode=1)
    went_on = after_a_pilot.filter(pl.col("series") == pl.col("before_series"), episode=2)
    assert len(went_on) > 0.3 * len(after_a_pilot)


def test_the_commonest_successor_predicts_later_watches_better_than_popularity(watches):
    by_time = (
        watches.filter(pl.col("before_series").is_null()).drop_nulls("before_video_id").sort("timestamp")
    )
    earlier, later = by_time.head(-5000), by_time.tail(5000)
    guesses = earlier.group_by("before_video_id").agg(guess=pl.col("video_id").mode().min())
    hits = later.join(guesses, on="before_video_id").filter(pl.col("guess") == pl.col("video_id"))
    assert len(hits) > 3 * (later["video_id"] == earlier["video_id"].mode().min()).sum()


def test_countries_differ_in_taste(watches):
    country = pl.col("groups").struct.field("country")
    assert watches.group_by(country).agg(pl.col("topic").mode().min())["topic"].n_unique() >= 3


def test_live_traffic_finds_new_uploads_and_leaves_old_videos_as_they_were():
    site = small_site()
    before, new = site.videos(), site.upload(20, NOW_MS + 1)
    assert site.videos().equals(pl.concat([before, new]))
    live = pl.concat(site.live(200, NOW_MS + 1000 * second) for second in range(1, 20))
    assert set(live["video_id"]) & set(new["video_id"])
    assert set(live["video_id"]) <= set(site.videos()["video_id"])


def test_autoplay_passes_over_videos_that_are_not_the_sites():
    site = small_site()
    played = site.autoplay("viewer-7", ["uploaded by hand", "video-0", "video-1"], NOW_MS)
    assert played.filter(type="watch").select("user_id", "video_id").rows() == [("viewer-7", "video-0")]
    assert site.autoplay("viewer-7", ["uploaded by hand"], NOW_MS).is_empty()


def test_a_pool_draws_by_weight_within_the_group_and_span():
    rng = np.random.default_rng(3)
    groups, weights = rng.integers(3, size=30), rng.uniform(0.1, 1, 30)
    pool, draws = Pool(groups, weights), 20_000
    for group, first, end in [(0, 0, 30), (1, 10, 20), (2, 29, 30), (1, 5, 5), (3, 0, 30)]:
        drawn = pool.draw(np.full(draws, group), np.full(draws, first), np.full(draws, end), rng)
        allowed = weights * [groups[row] == group and first <= row < end for row in range(30)]
        if allowed.any():
            shares = np.bincount(drawn, minlength=30) / draws
            assert shares == pytest.approx(allowed / allowed.sum(), abs=0.015)
        else:
            assert (drawn == -1).all()
