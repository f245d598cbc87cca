"""Where a viewer may enter a series. `following[video]` is the next episode, or -1."""

import numpy as np

from watchnext.live.jit import kernel


@kernel
def first_open(episode: int, following: np.ndarray, eligible: np.ndarray, passed: np.ndarray) -> int:
    """From this episode on, the first that is eligible and not passed, or -1."""
    while episode >= 0 and (passed[episode] or not eligible[episode]):
        episode = following[episode]
    return episode


@kernel
def close_middles(eligible: np.ndarray, firsts: np.ndarray, following: np.ndarray) -> np.ndarray:
    """The eligible videos, less every episode that has an eligible one before it."""
    open_videos = eligible.copy()
    for video in range(len(eligible)):
        if firsts[video] == video:
            episode, entered = video, False
            while episode >= 0:
                open_videos[episode] = eligible[episode] and not entered
                entered |= eligible[episode]
                episode = following[episode]
    return open_videos


@kernel
def due_episodes(
    seeds: np.ndarray,
    firsts: np.ndarray,
    following: np.ndarray,
    eligible: np.ndarray,
    passed: np.ndarray,
) -> np.ndarray:
    """In each series that the seeds touch, what follows the newest, or else the first one missed."""
    handled, count = np.empty(len(seeds), np.int32), 0
    due, found = np.empty(len(seeds), np.int32), 0
    for seed in seeds[::-1]:
        first, known = firsts[seed], False
        for at in range(count if first >= 0 else 0):
            known |= handled[at] == first
        if first >= 0 and not known:
            handled[count], count = first, count + 1
            episode = first_open(following[seed], following, eligible, passed)
            if episode < 0:
                episode = first_open(first, following, eligible, passed)
            if episode >= 0:
                due[found], found = episode, found + 1
    return due[:found]
