"""What fills a list when no source has more."""

from collections.abc import Iterator

import numpy as np

from watchnext.funnel.ordering import Pick, pick_varied
from watchnext.funnel.query import Query
from watchnext.funnel.rules import demotions, variety
from watchnext.live.history import BOUNCED
from watchnext.live.jit import kernel
from watchnext.settings import RuleSettings

SPARE = 100  # further videos for the rules to choose from


@kernel
def first_allowed(videos: np.ndarray, allowed: np.ndarray, count: int) -> np.ndarray:
    kept, found = np.empty(count, np.int32), 0
    for video in videos:
        if found == count:
            break
        if allowed[video]:
            kept[found], found = video, found + 1
    return kept[:found]


def leftovers(query: Query, count: int, with_episodes: bool, rules: RuleSettings | None) -> Iterator[Pick]:
    """It may repeat a video."""
    catalog, viewers = query.catalog, query.mirror.viewers
    videos = first_allowed(query.selection.by_viewers(), query.allowed, count + (SPARE if rules else 0))
    if rules and len(videos):
        scores = sum(demotions(query, videos, rules).values(), np.log1p(viewers[videos], dtype=np.float32))
        videos = videos[pick_varied(scores, catalog.channel[videos], variety(query, rules), count)[0]]
    for video in videos.tolist():
        yield Pick(video, 0.0, "popular" if viewers[video] else "from the catalogue")

    unseen = query.selection.eligible > query.masks.passed
    unseen[query.refused] = False
    # Then what the viewer has tried and left, so that skipping does not go round in a circle.
    entries = query.viewer.entries
    bounced = entries[entries["flags"] & BOUNCED > 0]
    for video in bounced["video"][np.argsort(bounced["time_ms"], kind="stable")].tolist():
        if unseen[video] and (query.selection.open[video] or with_episodes):
            yield Pick(video, 0.0, "started before")
    if with_episodes and catalog.has_series:  # each of these series has been entered earlier in the list
        for episode in np.unique(catalog.first_episode[unseen]).tolist():
            while episode >= 0:
                if unseen[episode]:
                    yield Pick(episode, 0.0, "next episode")
                episode = int(catalog.next_episode[episode])
