"""A `playlist_id` says where its list came from, so events that carry one need no look-up to be attributed."""

import os
from hashlib import blake2b

from watchnext.funnel.request import BLEND

NO_MODEL = "none"
IN_EXPERIMENT, NOT_IN_EXPERIMENT = "x", "o"
PATTERN = r"^(?<list>[a-z]+)\.(?<model>[\w-]+)\.(?<method>\w+)\.(?<experiment>[xo])\.[0-9a-f]{12}$"


def new_playlist_id(name: str, model: str | None, method: str | None, in_experiment: bool) -> str:
    arm = IN_EXPERIMENT if in_experiment else NOT_IN_EXPERIMENT
    return f"{name}.{model or NO_MODEL}.{method or BLEND}.{arm}.{os.urandom(6).hex()}"


def experiment_arm(user_id: str, methods: list[str]) -> str:
    """Stable for a viewer, and shuffled afresh for another pair of methods."""
    return methods[blake2b(" ".join([*methods, user_id]).encode(), digest_size=1).digest()[0] % len(methods)]
