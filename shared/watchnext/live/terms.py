"""Numbering the terms that describe videos."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from watchnext.words import words

# A video's terms come in four parts: title, tags and categories; description; channel's name; the channel.
PART_WEIGHTS = np.array([1, 0.25, 0.25, 2], np.float32)
DESCRIPTION_CHARACTERS = 1000  # bounds the work of a comparison; what follows is mostly links and credits


class Vocabulary:
    def __init__(self) -> None:
        self._terms: dict[str, int] = defaultdict(count().__next__)

    def __len__(self) -> int:
        return len(self._terms)

    def learn(self, videos: Iterable[Mapping[str, Any]]) -> tuple[np.ndarray, np.ndarray]:
        """The videos' terms in one array, and where in it each part of each video starts, then its end."""
        number = self._terms.__getitem__
        terms: list[int] = []
        bounds = [0]
        for video in videos:
            labels = (video.get("title") or "", *(video.get("tags") or ()), *(video.get("categories") or ()))
            description, channel = video.get("description") or "", video.get("channel") or ""
            for text in (" ".join(labels), description[:DESCRIPTION_CHARACTERS], channel):
                terms += map(number, words(text))
                bounds.append(len(terms))
            if channel:
                terms.append(number(f"@{channel}"))  # no word starts so
            bounds.append(len(terms))
        return np.fromiter(terms, np.int32, len(terms)), np.fromiter(bounds, np.int64, len(bounds))

    def known(self, wanted: Sequence[str]) -> np.ndarray:
        return np.array([self._terms[word] for word in wanted if word in self._terms], np.int32)
