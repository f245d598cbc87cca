"""A fair, small share of each list for new uploads, which no source knows yet."""

from math import ceil
from zlib import crc32

import numpy as np

from watchnext.funnel.ordering import Pick
from watchnext.funnel.query import Query
from watchnext.live.history import BOUNCES, DISLIKES, IMPRESSIONS, VIEWERS
from watchnext.live.jit import kernel
from watchnext.live.letdowns import FREE_IMPRESSIONS
from watchnext.settings import RuleSettings

MOST_TRIED = 256
STRIDE = 2_147_483_647  # a prime, so that steps of it visit every place of a shorter array once
LETDOWN_COST, IMPRESSION_COST = 5.0, 0.1  # in viewers, out of an upload's trial


@kernel
def draw_uploads(
    fresh: np.ndarray,
    allowed: np.ndarray,
    tallies: np.ndarray,
    impressions: np.ndarray,
    trial_viewers: int,
    draw: int,
    count: int,
) -> np.ndarray:
    """Up to `count` allowed videos whose trial is not over, and that this viewer has not passed by."""
    drawn, found = np.empty(count, np.int32), 0
    for step in range(min(len(fresh), MOST_TRIED)):
        video = fresh[(draw + step * STRIDE) % len(fresh)]
        own = tallies[video]
        spent = (
            own[VIEWERS] + LETDOWN_COST * (own[BOUNCES] + own[DISLIKES]) + IMPRESSION_COST * own[IMPRESSIONS]
        )
        if allowed[video] and spent < trial_viewers:
            shown = 0
            for impression in impressions:
                shown += impression["video"] == video
            if shown <= FREE_IMPRESSIONS:
                drawn[found], found = video, found + 1
                if found == count:
                    break
    return drawn[:found]


def give_fresh_share(query: Query, picks: list[Pick], count: int, rules: RuleSettings) -> None:
    """Put little-seen new uploads into some of the first `count` places. Viewers get different ones."""
    selection, mirror = query.selection, query.mirror
    if not len(selection.fresh) or not rules.fresh_share or query.request.query or not picks:
        return
    listed, end = [pick.video for pick in picks[:count]], min(count, len(picks) + 1)
    earned = int(np.count_nonzero(selection.is_fresh.take(listed)))  # these count toward the share
    turns = range(earned, ceil(end * rules.fresh_share - 0.5))
    if not (places := [int((turn - earned + 0.5) / rules.fresh_share) for turn in turns]):
        return
    who = query.digest or mirror.site_tallies[VIEWERS]
    draw = crc32(f"{who} {query.seeds[-1] if len(query.seeds) else ''}".encode())
    known = query.allowed, mirror.tallies, query.viewer.impressions, rules.fresh_viewers
    drawn = draw_uploads(selection.fresh, *known, draw, earned + len(places)).tolist()
    for place, video in zip(places, (video for video in drawn if video not in listed), strict=False):
        upload = Pick(video, picks[max(place - 1, 0)].score, "new upload")
        picks[place:] = [upload, *(pick for pick in picks[place:] if pick.video != video)]
