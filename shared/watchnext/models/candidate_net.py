"""The candidate generator: a network sums up the viewer, and the nearest video vectors are its guesses."""

from collections.abc import Iterable

import numpy as np

from watchnext.models.impersonal import Impersonal
from watchnext.models.method import Allowed, Arrays, Opinion, Taste, unpack_texts
from watchnext.models.network import Network
from watchnext.models.vectors import VectorIndex

HISTORY = 64  # the latest views that the network reads
CONTEXT_TOKENS = 12


def context_tokens(groups: Iterable[str], words: Iterable[str]) -> list[str]:
    return [*(f"group {group}" for group in groups), *(f"word {word}" for word in words)]


class CandidateNet(Impersonal):
    def __init__(self, arrays: Arrays) -> None:
        self._network = Network(arrays["network"])
        self._index = VectorIndex(arrays)
        self._tokens = {token: row for row, token in enumerate(unpack_texts(arrays["tokens"]))}
        self._token_vectors = arrays["token_vectors"]
        self._no_context = np.zeros(self._token_vectors.shape[1], np.float32)

    def consider(self, taste: Taste, allowed: Allowed, count: int) -> Opinion | None:
        tokens = map(self._tokens.get, context_tokens(taste.groups, taste.words))
        rows = [row for row in tokens if row][:CONTEXT_TOKENS]
        videos = taste.videos[taste.weights > 0][-HISTORY:]
        if not len(videos) and not rows:
            return None
        context = self._token_vectors[rows].mean(0) if rows else self._no_context
        query = self._network(history=self._index.vectors.take(videos[::-1], axis=0), context=context)
        return self._index.opinion(query, allowed, count)
