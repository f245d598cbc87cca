"""A `playlist_id` says where its list came from, so events that carry one need no look-up to be attributed."""

from collections.abc import Sequence
from hashlib import blake2b
from random import randbytes

from watchnext.funnel.request import BLEND

NO_MODEL = "none"
NO_EXPERIMENT = "o"
PATTERN = r"^(?<list>[a-z]+)\.(?<model>[\w-]+)\.(?<method>\w+)\.(?<experiment>o|x[0-9a-f]{4})\.[0-9a-f]{12}$"


def experiment_mark(methods: Sequence[str]) -> str:
    """Keeps an earlier experiment's lists out of the report on this one."""
    return f"x{blake2b(' '.join(methods).encode(), digest_size=2).hexdigest()}" if methods else NO_EXPERIMENT


def new_playlist_id(name: str, model: str | None, method: str | None, experiment: Sequence[str]) -> str:
    return f"{name}.{model or NO_MODEL}.{method or BLEND}.{experiment_mark(experiment)}.{randbytes(6).hex()}"


def experiment_arm(user_id: str, methods: Sequence[str]) -> str:
    """Stable for a viewer, and shuffled afresh for another pair of methods."""
    return methods[blake2b(" ".join([*methods, user_id]).encode(), digest_size=1).digest()[0] % len(methods)]
