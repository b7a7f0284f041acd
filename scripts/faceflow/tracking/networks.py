"""Run the networks of MediaPipe's Face Landmarker with LiteRT."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
from ai_edge_litert.interpreter import Interpreter


class Network:
    """A TensorFlow Lite network with one input, run on one thread."""

    def __init__(self, content: bytes) -> None:
        self._interpreter = Interpreter(model_content=content, num_threads=1)
        self._interpreter.allocate_tensors()
        self._get_input_buffer = self._interpreter.tensor(self._interpreter.get_input_details()[0]["index"])
        self._output_indices = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, values: np.ndarray, scale: float = 1.0) -> list[np.ndarray]:
        """Return the outputs for the input `values * scale`, which has no batch axis."""
        np.multiply(values, np.float32(scale), out=self._get_input_buffer()[0])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._output_indices]


class NetworkArchive:
    """A `.task` file, which is a ZIP archive of networks."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._networks: dict[str, Network] = {}

    def load_network(self, filename: str) -> Network:
        """Return the network `filename` of the archive. It is loaded on first use."""
        if filename not in self._networks:
            with ZipFile(self._path) as archive:
                self._networks[filename] = Network(archive.read(filename))
        return self._networks[filename]
