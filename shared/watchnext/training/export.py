"""Turning a torch network into ONNX, so that it is written once and served without torch."""

import copy
import io
import warnings

import numpy as np
import torch


def to_onnx(network: torch.nn.Module, inputs: dict[str, torch.Tensor]) -> np.ndarray:
    """The network's bytes. `inputs` are examples for `forward`; the first axis of each may vary."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            copy.deepcopy(network).cpu().eval(),
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes={name: {0: f"{name}_size"} for name in inputs},
            dynamo=False,
        )
    return np.frombuffer(buffer.getvalue(), np.uint8)
