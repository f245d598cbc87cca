"""Sums by key, for kernels whose work must not grow with the number of possible keys.

A tally is two arrays, keys and sums, addressed by open hashing. Unused slots have key -1 and sum 0.
"""

import numpy as np

from watchnext.live.jit import kernel, leaf


@kernel
def new_tally(most_keys: int) -> tuple[np.ndarray, np.ndarray]:
    size = 16
    while size < 2 * most_keys:
        size *= 2
    return np.full(size, -1, np.int32), np.zeros(size, np.float32)


@leaf
def slot_of(keys: np.ndarray, key: int) -> int:
    """Where the key is, or where it would go."""
    last = len(keys) - 1
    slot = (key * 40503) & last  # odd, so that keys below the size never collide
    while keys[slot] != key and keys[slot] >= 0:
        slot = (slot + 1) & last
    return slot


@leaf
def add(keys: np.ndarray, sums: np.ndarray, key: int, amount: float) -> None:
    slot = slot_of(keys, key)
    keys[slot] = key
    sums[slot] += amount


@kernel
def entries(keys: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    used_keys, used_sums, used = np.empty(len(keys), np.int32), np.empty(len(keys), np.float32), 0
    for slot in range(len(keys)):
        used_keys[used], used_sums[used] = keys[slot], sums[slot]
        used += keys[slot] >= 0
    return used_keys[:used], used_sums[:used]


@kernel
def look_up(keys: np.ndarray, sums: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    found = np.empty(len(wanted), np.float32)
    for place in range(len(wanted)):
        found[place] = sums[slot_of(keys, wanted[place])]
    return found
