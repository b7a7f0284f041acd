"""LiteFlowNet (Hui et al. 2018) through ptlflow, in a subprocess because its dependencies conflict with faceflow's."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryFile
from threading import Lock

import numpy as np

from faceflow.errors import InputError, format_error

WORKER_PATH = Path(__file__).with_name("liteflownet_worker.py")
PTLFLOW_REQUIREMENT = "ptlflow==0.4.2"
WEIGHTS_URL = "https://github.com/hmorimitsu/ptlflow/releases/download/weights1/liteflownet-sintel-17991e50.ckpt"
_FLOW_BYTES_PER_PIXEL = 8  # two float32 values


def check_liteflownet(checkpoint: str, python: str) -> None:
    """Raise an InputError, with installation instructions, if the path `checkpoint` or `python` is not a file."""
    messages = []
    if not Path(checkpoint).is_file():
        reason = f"names no such file: {checkpoint}" if checkpoint else "is not set"
        messages.append(
            f"config: faces.liteflownet.checkpoint {reason}. LiteFlowNet needs trained weights. Its authors' are for "
            f"non-commercial use: {WEIGHTS_URL}"
        )
    if not Path(python).is_file():
        messages.append(
            "config: faces.liteflownet.python must be the Python of an environment with ptlflow. To create one: "
            f"python3 -m venv liteflownet && liteflownet/bin/pip install {PTLFLOW_REQUIREMENT}"
        )
    if messages:
        raise InputError(*messages)


@cache
def create_liteflownet_estimator(checkpoint: str, python: str) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """Return a thread-safe estimator that runs `checkpoint` under `python`. Its worker exits with this process."""
    stderr_file = TemporaryFile()  # noqa: SIM115
    lock = Lock()
    worker = Popen([python, "-I", WORKER_PATH, checkpoint], stdin=PIPE, stdout=PIPE, stderr=stderr_file)

    def estimate_flow(first_image: np.ndarray, second_image: np.ndarray) -> np.ndarray:
        assert worker.stdin
        assert worker.stdout
        request = np.array(first_image.shape, np.int32).tobytes() + first_image.tobytes() + second_image.tobytes()
        expected_byte_count = _FLOW_BYTES_PER_PIXEL * first_image.size
        with lock:
            with suppress(BrokenPipeError):
                worker.stdin.write(request)
                worker.stdin.flush()
            response = worker.stdout.read(expected_byte_count)
        if len(response) < expected_byte_count:
            stderr_file.seek(0)
            last_line = stderr_file.read().decode(errors="replace").strip().rpartition("\n")[2]
            error = InputError(format_error(Path(checkpoint), f"LiteFlowNet cannot run with it ({last_line})"))
            # Exit the job: a raised InputError would be cached as an error of each recording.
            sys.exit(error.format_summary())
        return np.frombuffer(response, np.float32).reshape(*first_image.shape, 2).copy()

    return estimate_flow
