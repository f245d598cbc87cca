"""Videos whose metadata resembles the viewer's latest videos, or their words."""

import numpy as np

from watchnext.funnel.query import NO_VIDEOS, Query
from watchnext.models.method import Opinion
from watchnext.words import words

SEEDS = 10
SEED_SAYS = (0.7 ** np.arange(SEEDS)[::-1]).astype(np.float32)
SCANNED = 500
NEWCOMER_VIEWS = 3
SEARCH_LASTS_MS = 3_600_000
NO_WEIGHTS = np.empty(0, np.float32)


def steering(query: Query) -> tuple[list[str], float, str]:
    """The words that steer this list, how strongly (in log-odds for the best match), and why."""
    if query.request.query:
        return words(query.request.query), 20.0, "matches your search"
    extras = query.viewer.extras
    if extras.searches:
        searched_ms = extras.searches[-1][0]
        views_since = int((query.times_ms > searched_ms).sum())
        idle_ms = max(query.mirror.clock_ms - searched_ms, 0)
        if (strength := 6 * 0.6**views_since / (1 + idle_ms / SEARCH_LASTS_MS) ** 0.3) > 0.5:
            latest = (text for time_ms, text in extras.searches if time_ms >= searched_ms - SEARCH_LASTS_MS)
            return words(" ".join(latest)), strength, "matches your recent search"
    interests = extras.profile.get("interests")
    return (
        words(" ".join(interests)) if interests else [],
        6 / (1 + len(query.seeds)),
        "matches your interests",
    )


def resembling(
    query: Query, videos: np.ndarray, weights: np.ndarray, text: list[str], count: int
) -> Opinion | None:
    narrow = query.selection.narrow
    if not text and narrow is not None and len(narrow) > max(SCANNED, len(query.catalog.videos) // 2):
        narrow = None  # most of a small catalogue, where the index is quicker and misses little
    return query.catalog.content.consider(videos, weights, text, query.allowed, count, narrow)


class Content:
    name = "content"
    voice = 0.5
    columns: tuple[str, ...] = ("likeness",)
    quotas = np.array([20])

    def consider(self, query: Query, quotas: np.ndarray) -> Opinion | None:
        seeds = query.seeds[-SEEDS:]
        weights = query.weights[-SEEDS:] * SEED_SAYS[SEEDS - len(seeds) :]
        return resembling(query, seeds, weights, [], int(quotas[0])) if len(seeds) else None

    def reason(self, query: Query, video: int) -> str:
        # The likeness is to the latest videos together, and may owe nothing to the last one.
        return (
            f"similar to {query.title(query.seeds.item()) if len(query.seeds) == 1 else 'your recent videos'}"
        )


class NewVideo(Content):
    """Metadata is all there is to go on for a newcomer who plays a new video, whatever the blend learned."""

    name = "new_video"

    def consider(self, query: Query, quotas: np.ndarray) -> Opinion | None:
        is_cold = 0 < len(query.seeds) <= NEWCOMER_VIEWS and query.mirror.viewers[query.seeds[-1]] <= 1
        return super().consider(query, quotas) if is_cold else None


class Words:
    name = "words"
    voice = 1.0
    columns: tuple[str, ...] = ("match",)
    quotas = np.array([100])

    def consider(self, query: Query, quotas: np.ndarray) -> Opinion | None:
        text, strength, _ = steering(query)
        if not text or strength < 0.2:
            return None
        return resembling(query, NO_VIDEOS, NO_WEIGHTS, text, int(quotas[0]))

    def reason(self, query: Query, video: int) -> str:
        return steering(query)[2]
