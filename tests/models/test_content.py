"""The live content index, against a plain TF-IDF in dictionaries."""

from collections import Counter
from math import log, sqrt

import numpy as np
import pytest

from watchnext.live import content
from watchnext.live.content import ContentIndex
from watchnext.words import words

SIZE = 60
EVERY = np.arange(SIZE + 40, dtype=np.int32)  # some lie beyond what the index was told of


def consider(index, videos=(), weights=1, query="", count=SIZE, allowed=None, narrow=None):
    allowed = np.ones(len(EVERY), bool) if allowed is None else allowed
    weights = np.full(len(videos), weights, np.float32)
    return index.consider(np.array(videos, np.int32), weights, words(query), allowed, count, narrow)


def index_of(videos, similarity="cosine"):
    index = ContentIndex(similarity)
    index.update(dict(enumerate(videos)))
    return index


def random_video(random):
    def text(length):
        return " ".join(f"w{word}" for word in random.integers(0, 300, length))

    channel = f"c{random.integers(20)}" if random.random() < 0.7 else None
    return {"title": text(3), "description": text(random.integers(6)), "tags": [text(1)], "channel": channel}


def plain_vectors(catalogue):
    bags = {}
    for number, video in catalogue.items():
        bags[number] = bag = Counter(words(f"{video['title']} {video['tags'][0]}"))
        for word in words(f"{video['description']} {video['channel'] or ''}"):
            bag[word] += 0.25
        if video["channel"]:
            bag["channel", video["channel"]] = 2
    counts = Counter(term for bag in bags.values() for term in bag)
    vectors = np.zeros((len(EVERY), len(counts)))
    for number, bag in bags.items():
        vectors[number] = [sqrt(bag[term]) * log(1.05 * len(bags) / count) for term, count in counts.items()]
    return vectors


def plain_scores(vectors, seeds, weights, similarity):
    if similarity == "cosine":
        vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    query = np.average(vectors[seeds], axis=0, weights=weights)
    products = vectors @ query
    if similarity == "euclidean":
        return (products > 0) / (1 + np.linalg.norm(vectors - query, axis=1))
    return products / np.linalg.norm(query) if similarity == "cosine" else products


@pytest.mark.parametrize("similarity", ["cosine", "dot", "euclidean"])
@pytest.mark.parametrize("seed", range(3))
def test_matches_plain_tf_idf_through_changes_and_removals(similarity, seed):
    random, index, catalogue = np.random.default_rng(seed), ContentIndex(similarity), {}
    for batch in [SIZE, *random.integers(1, 4, 40)]:
        changes = {
            int(number): random_video(random) if random.random() < 0.8 else {}
            for number in random.integers(0, SIZE, batch)
        }
        index.update(changes)
        catalogue = {number: video for number, video in (catalogue | changes).items() if video}
        seeds, weights = [*random.choice(list(catalogue), 2), SIZE + 30], [1, 0.5, 0.25]
        expected = plain_scores(plain_vectors(catalogue), seeds, weights, similarity)
        allowed = random.random(len(EVERY)) < 0.8
        opinion = consider(index, seeds, weights, allowed=allowed)
        np.testing.assert_allclose(opinion.score(EVERY), expected, rtol=1e-4)
        assert sorted(opinion.proposals) == list(np.flatnonzero(allowed & (expected > 0)))
        best = consider(index, seeds, weights, count=3, allowed=allowed).proposals
        np.testing.assert_allclose(
            np.sort(expected[best]), np.sort(expected[opinion.proposals])[-3:], rtol=1e-4
        )


def test_words_match_any_field_and_alone_decide():
    fields = [{"title": "Café"}, {"description": "a cafe"}, {"tags": ["old cafe"]}, {"categories": ["CAFE"]}]
    index = index_of([*fields, {"channel": "Cafe TV"}, {"title": "tea"}])
    assert set(consider(index, query="cafe unheard").proposals) == {0, 1, 2, 3, 4}
    assert list(consider(index, [90], query="tea").proposals) == [5]


def test_weights_steer_between_videos_and_words():
    index = index_of(
        [{"title": "cats"}, {"title": "cats asleep"}, {"title": "dogs asleep"}, {"title": "dogs"}]
    )
    for weight, best in ((5, 0), (0.2, 3)):
        assert consider(index, [0], weight, query="dogs", count=1).proposals.tolist() == [best]


def test_nothing_to_say():
    assert consider(ContentIndex("cosine"), [0], query="cats") is None
    index = index_of([{"title": "cats"}, {}, {}])
    index.update({})
    for asked in ({}, {"videos": [1, 2, 90]}, {"videos": [0], "weights": 0}, {"query": "dogs"}):
        assert consider(index, **asked) is None


@pytest.mark.parametrize("later", [False, True], ids=["in one load", "posted later"])
def test_a_bare_video_leans_on_its_own_channels_average(later):
    pasta = [{"title": f"pasta recipe at home {number}", "channel": "kitchen"} for number in range(10)]
    cars = [{"title": f"engine repair made easy {number + 10}", "channel": "garage"} for number in range(10)]
    elsewhere = {"title": "best pasta recipe ever", "channel": "nonna"}
    bare = {21: {"channel": "kitchen"}, 22: {"channel": "garage"}, 23: {"channel": "empty"}}
    videos = [*pasta, *cars, elsewhere]
    index = index_of(videos if later else [*videos, *bare.values()])
    if later:
        index.update(bare)
    assert set(consider(index, [21]).proposals) == {*range(10), 20, 21}
    assert set(consider(index, [20]).proposals) == {*range(10), 20, 21}
    assert set(consider(index, query="engine").proposals) == {*range(10, 20), 22}
    assert list(consider(index, [23]).proposals) == [23]


def test_borrowed_terms_are_the_channels_mean_and_fade_with_a_videos_own():
    videos = [{"title": "a b c d", "channel": "x"}, {"title": "a e f g", "channel": "x"}, {"title": "other"}]
    index = index_of([*videos, {"channel": "x"}, {"title": "a z", "channel": "x"}], "dot")
    a, b = (consider(index, query=word).score(EVERY[:5]) for word in "ab")
    np.testing.assert_allclose(a / a[0], [1, 1, 0, 1, 1], rtol=1e-5)
    np.testing.assert_allclose(b / b[0], [1, 0, 0, 1 / 3, 1 / 6], rtol=1e-5)


def test_bounded_reading_finds_the_strongest_and_a_narrow_filter_finds_the_rest(monkeypatch):
    monkeypatch.setattr(content, "POSTINGS_READ", 5)
    monkeypatch.setattr(content, "POSTINGS_PER_PROPOSAL", 0)
    titles = ["news " + " ".join(f"w{number}x{word}" for word in range(number)) for number in range(SIZE)]
    index = index_of([{"title": title} for title in titles])
    assert sorted(consider(index, query="news").proposals) == [0, 1, 2, 3, 4]
    narrow = np.array([59, 58, 90], np.int32)
    assert set(consider(index, query="news", allowed=np.isin(EVERY, narrow), narrow=narrow).proposals) == {
        58,
        59,
    }
    assert not len(consider(index, query="news", count=0).proposals)
