"""Running an exported network."""

import numpy as np
import onnxruntime


class Network:
    def __init__(self, onnx: np.ndarray) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # requests are small and many
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(onnx.tobytes(), options, ["CPUExecutionProvider"])
        self._output = [self._session.get_outputs()[0].name]

    def __call__(self, **inputs: np.ndarray) -> np.ndarray:
        return self._session.run(self._output, inputs)[0]
