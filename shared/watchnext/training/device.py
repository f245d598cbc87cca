"""Where torch trains."""

import torch

from watchnext.errors import WatchnextError


def choose_device(setting: str) -> torch.device:
    if setting == "auto":
        setting = "cuda" if torch.cuda.is_available() else "cpu"
    if setting != "cpu" and not torch.cuda.is_available():
        raise WatchnextError(
            f"WATCHNEXT_DEVICE is {setting}, but torch finds no CUDA device. Use auto or cpu."
        )
    return torch.device(setting)
