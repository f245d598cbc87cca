from itertools import pairwise
from math import isnan, nan

import numpy as np
import pytest

from watchnext.live import history as h

VIDEOS = 12


def random_actions(rng, count, viewers=4):
    """Each at a time of its own, in no order."""

    def sometimes(value):
        return value if rng.random() < 0.5 else nan

    actions = []
    for time_ms in rng.permutation(count) + 1:
        kind = rng.choice(5, p=[0.6, 0.1, 0.1, 0.1, 0.1])
        rating = rng.integers(1, 6) if kind == h.RATE or rng.random() < 0.1 else nan
        amounts = sometimes(rng.integers(12)), sometimes(rng.integers(6) / 32), sometimes(rng.integers(99))
        actions.append(
            (rng.integers(viewers), rng.integers(VIDEOS), kind, rng.integers(2), time_ms, rating, *amounts)
        )
    return np.array(actions, h.ACTION)


def apply(batches, viewers=4, videos=VIDEOS):
    """Each viewer's entries, and the tallies."""
    entries, starts, tallies = (
        np.empty(0, h.ENTRY),
        np.zeros(viewers + 1, np.int64),
        np.zeros((videos, h.TALLIES)),
    )
    for batch in batches:
        viewed = [(entries[a:b]["flags"] & h.VIEWED).sum() for a, b in pairwise(starts)]
        batch = batch[np.argsort(batch["history"], kind="stable")]
        entries, starts, before, changes = h.apply_actions(entries, starts, batch, videos, 10.0, 0.1)
        assert before.tolist() == viewed
        np.add.at(tallies, (changes["video"], changes["tally"]), changes["change"])
    return [entries[a:b] for a, b in pairwise(starts)], tallies


def is_rating(action):
    return action["type"] in (h.WATCH, h.RATE) and not isnan(action["rating"])


def is_view(action):
    seconds, fraction = action["seconds"], action["fraction"]
    long_enough = (isnan(seconds) and isnan(fraction)) or seconds >= 10 or fraction >= 0.1
    return is_rating(action) or action["type"] == h.LIKE or (action["type"] == h.WATCH and long_enough)


def oracle(actions):
    """One viewer's entry for one video, from the set of their actions."""
    actions = sorted(actions, key=lambda action: action["time_ms"])
    views = list(filter(is_view, actions))
    opinions = [None, *(one["type"] for one in actions if one["type"] in (h.LIKE, h.DISLIKE, h.CLEAR))]
    places = [
        one[name] for one in actions for name in ("fraction", "seconds", "position") if not isnan(one[name])
    ]
    flags = h.VIEWED if views else h.BOUNCED * any(one["type"] == h.WATCH for one in actions)
    flags |= {h.LIKE: h.LIKED, h.DISLIKE: h.DISLIKED}.get(opinions[-1], 0)
    return {
        "flags": flags | h.VOUCHED * any(not one["from_browser"] for one in actions),
        "time_ms": (views or actions)[-1]["time_ms"],
        "seconds": np.fmax.reduce([one["seconds"] for one in actions]),
        "fraction": np.fmax.reduce([one["fraction"] for one in actions]),
        "position": [nan, *places][-1],
        "rating": [nan, *(one["rating"] for one in actions if is_rating(one))][-1],
    }


def tallies_of(entry):
    flags = [bool(entry["flags"] & flag) for flag in (h.VIEWED, h.BOUNCED, h.LIKED, h.DISLIKED)]
    amounts = [(0, 0) if isnan(entry[name]) else (1, entry[name]) for name in ("rating", "fraction")]
    return [*flags, *amounts[0], *amounts[1], bool(entry["flags"] & h.VOUCHED), 0]


@pytest.mark.parametrize("seed", range(10))
def test_entries_and_tallies_depend_only_on_the_set_of_events(seed):
    rng = np.random.default_rng(seed)
    actions = random_actions(rng, 150)
    repeated = rng.permutation(np.concatenate([actions, actions[:80]]))
    histories, tallies = apply([actions[:0], *np.array_split(repeated, seed + 1)])
    expected_tallies = np.zeros_like(tallies)
    for viewer, entries in enumerate(histories):
        own = actions[actions["history"] == viewer]
        assert sorted(entries["video"]) == sorted(set(own["video"]))
        for entry in entries.copy():
            expected = oracle(own[own["video"] == entry["video"]])
            entry["flags"] &= ~np.uint16(h.LATE | h.POSITION_IS_FRACTION)
            np.testing.assert_equal({name: entry[name] for name in expected}, expected)
            expected_tallies[entry["video"]] += tallies_of(expected)
    np.testing.assert_allclose(tallies, expected_tallies)
    withdrawn = h.withdrawn_tallies(np.concatenate(histories))
    np.add.at(tallies, (withdrawn["video"], withdrawn["tally"]), withdrawn["change"])
    assert not tallies.any()


@pytest.mark.parametrize("seed", range(10))
def test_views_stand_in_order_of_arrival_and_late_ones_are_marked(seed):
    actions = random_actions(np.random.default_rng(seed), 40, viewers=1)
    (entries,), _ = apply(np.array_split(actions, seed + 1), viewers=1)
    late, newest_ms = {}, 0
    for action in filter(is_view, actions):
        late.setdefault(action["video"], action["time_ms"] < newest_ms)
        newest_ms = max(newest_ms, action["time_ms"])
    views = entries[entries["flags"] & h.VIEWED > 0]
    assert [(view["video"], bool(view["flags"] & h.LATE)) for view in views] == list(late.items())

    places, weights = h.weigh_views(entries)
    assert entries[places].tobytes() == views[np.argsort(views["time_ms"], kind="stable")].tobytes()
    ratings = [view["rating"] for view in views if not isnan(view["rating"])]
    for entry, weight in zip(entries[places], weights, strict=True):
        opinion = 0 if entry["flags"] & h.DISLIKED else h.LIKED_WEIGHT if entry["flags"] & h.LIKED else 1
        stars = 1 if isnan(entry["rating"]) else np.clip(entry["rating"] / np.mean(ratings), 0.5, 1.5)
        assert weight == pytest.approx(opinion * stars, rel=1e-5)


def test_a_history_stops_growing_at_its_limit():
    count = h.MAX_ENTRIES + 5
    actions = np.array(
        [(0, video, h.WATCH, 0, video, nan, nan, nan, nan) for video in range(count)], h.ACTION
    )
    (entries,), tallies = apply([actions], viewers=1, videos=count)
    assert len(entries) == tallies[:, h.VIEWERS].sum() == h.MAX_ENTRIES
