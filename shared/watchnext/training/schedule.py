"""The learning rate's course."""

from torch.optim import Optimizer
from torch.optim.lr_scheduler import OneCycleLR


def linear_cycle(optimiser: Optimizer, peak: float, steps: int) -> OneCycleLR:
    """Up over the first tenth of the steps, then down to nothing."""
    return OneCycleLR(
        optimiser, peak, max(steps, 20), pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
