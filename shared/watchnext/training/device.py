"""Where and how torch trains."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from watchnext.errors import WatchnextError

EXAMPLES_A_THREAD = 1_000_000


def choose_device(setting: str) -> torch.device:
    if setting == "auto":
        setting = "cuda" if torch.cuda.is_available() else "cpu"
    if setting != "cpu" and not torch.cuda.is_available():
        raise WatchnextError(
            f"WATCHNEXT_DEVICE is {setting}, but torch finds no CUDA device. Use auto or cpu."
        )
    return torch.device(setting)


@contextmanager
def repeatable(device: torch.device, examples: int) -> Iterator[None]:
    """Seed torch and size its threads for one fit, and leave both as they were.

    On small batches more threads gain little, and on a busy machine they wait for each other.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(min(threads, 1 + examples // EXAMPLES_A_THREAD))
    torch.set_flush_denormal(True)  # faded weights reach them, and they are many times slower
    try:
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.default_generator.manual_seed(0)
            if device.type == "cuda":
                with torch.cuda.device(device):
                    torch.cuda.manual_seed(0)
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
