"""A video's Jaccard neighbours, ranked from its whole row on request, and so exact once that is refreshed."""

from typing import Any

import numpy as np

from watchnext.live.rows import CO_VIEWS, fold_row
from watchnext.store import keys
from watchnext.store.mirror import Mirror
from watchnext.store.rows import POSITION_BYTES


def neighbors(mirror: Mirror, video_id: str, count: int) -> dict[str, Any]:
    mirror.catch_up()
    if (video := mirror.numbers.get(video_id)) is None:
        return {"viewers": 0, "items": []}
    feed_end, row = mirror.store.get([keys.FEED_END, keys.row(video)])
    mirror.follow(feed_end)
    others, counts = fold_row((row or b"")[POSITION_BYTES:], mirror.counter)
    co_views = counts[:, CO_VIEWS]
    jaccard = co_views / np.maximum(mirror.viewers[video] + mirror.viewers[others] - co_views, co_views)
    contending = jaccard >= np.sort(jaccard)[-count:].min(initial=1)
    rivals = (part[contending].tolist() for part in (jaccard, others, co_views))
    # Python orders strings by code point, which is also UTF-8's byte order.
    ranked = sorted(
        (-index, mirror.video_ids[other], shared) for index, other, shared in zip(*rivals, strict=True)
    )
    items = [
        {"video_id": other, "jaccard": -index, "co_views": shared} for index, other, shared in ranked[:count]
    ]
    return {"viewers": int(mirror.viewers[video]), "items": items}
