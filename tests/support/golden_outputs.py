"""The recorded outputs of tracking and flow, with the version that each was recorded under.

To record them after a version has changed, run `PYTHONPATH=tests python -m support.golden_outputs`.
"""

import sys
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import h5py
import numpy as np

from faceflow import storage
from faceflow.flow.flow_file import write_flow
from faceflow.tracking.context import TrackingContext
from faceflow.tracking.version import FLOW_VERSION, get_tracking_version
from support.videos import track_in_segments

GOLDEN_DIRECTORY = Path(__file__).with_name("golden")
# Two drawn faces, of which the larger moves and is absent for 6 frames. It is stored because encoders differ.
DRAWN_CLIP_PATH = GOLDEN_DIRECTORY / "drawn_faces.mp4"
SHARED_DIRECTORY = Path(__file__).parents[3] / "shared"
CROP_SETTINGS = {"width": 32, "height": 32, "margin": 1.15}
SPARSE_ROWS = slice(None, None, 8)  # of the large datasets


class Tolerance(NamedTuple):
    """Limits on the absolute difference. Rounding differs between CPUs, and can turn one frame into a keyframe."""

    mean: float
    maximum: float


class GoldenCase(NamedTuple):
    compute_outputs: Callable[[Path], dict[str, np.ndarray]]  # takes a temporary directory
    get_version: Callable[[], str]


# At least three times the differences between AVX2 and SSE code in OpenCV, NumPy and OpenBLAS.
TOLERANCES = {
    "frame": Tolerance(0, 0),
    "tracked": Tolerance(0, 0),
    "valid": Tolerance(0, 0),
    "time": Tolerance(1e-9, 1e-9),
    "box": Tolerance(0.05, 1),  # pixels
    "landmarks": Tolerance(0.05, 1),  # pixels
    "place": Tolerance(0.4, 2),  # pixels
    "crops": Tolerance(0.5, 25),  # gray levels
    "pose": Tolerance(0.05, 0.5),  # degrees
    "flow": Tolerance(0.002, 0.05),  # pixels
    "speed": Tolerance(0.002, 0.01),  # pixels
    "tvl1.flow": Tolerance(0.025, 0.6),  # its iterations amplify rounding errors
    "tvl1.speed": Tolerance(0.006, 0.015),
}
DEFAULT_TOLERANCE = Tolerance(0.001, 0.08)  # for measures from 0 to 1


def read_tracking_outputs(paths):
    """Return every dataset of a track file and a crop file, with a sample of the rows of the large ones."""
    outputs = {}
    for kind in ("tracks", "crops"):
        with h5py.File(paths[kind]) as file:
            for name, dataset in file.items():
                outputs[name] = dataset[SPARSE_ROWS] if dataset.ndim > 2 else dataset[:]
    return outputs


def track_real_clip(directory):
    model_path = SHARED_DIRECTORY / "models" / "face_landmarker.task"
    context = TrackingContext({"tracker": "mesh", "fps": 0, "crops": CROP_SETTINGS}, [model_path])
    clip_path = SHARED_DIRECTORY / "data" / "clips" / "single_face.mp4"
    outputs = read_tracking_outputs(track_in_segments(clip_path, 1, context, directory))
    del outputs["crops"]  # the repository holds no image of a real person
    return outputs


def track_drawn_clip(directory):
    context = TrackingContext({"tracker": "haar", "fps": 20, "crops": CROP_SETTINGS}, [])
    return read_tracking_outputs(track_in_segments(DRAWN_CLIP_PATH, 2, context, directory))


def compute_drawn_flow(directory):
    """Return each method's flow in a fixed region of the drawn clip, so that it does not depend on tracking."""
    rows = np.arange(8)
    with av.open(DRAWN_CLIP_PATH) as container:
        frames = islice(container.decode(video=0), len(rows))
        crops = np.array([frame.to_ndarray()[58:122, 68:132] for frame in frames])  # of the luma plane
    with storage.create_hdf5(directory / "crops.h5") as crop_file:
        tree = {"time": rows / 30, "frame": rows, "tracked": rows != 5, "crops": crops, "simulated": True}
        storage.write_tree(crop_file, tree)
        crop_file.attrs["settings"] = "{}"
    outputs = {}
    for method in ("dis", "farneback", "tvl1"):
        settings = {"method": method, "gap_frames": 2, "cell_pixels": 8}
        write_flow(directory / "flow.h5", directory / "crops.h5", settings)
        with h5py.File(directory / "flow.h5") as flow_file:
            outputs |= {f"{method}.{name}": flow_file[name][:] for name in ("valid", "flow", "speed")}
    return outputs


CASES = {
    "mesh": GoldenCase(track_real_clip, get_tracking_version),
    "haar": GoldenCase(track_drawn_clip, lambda: get_tracking_version(measure_names=[])),
    "flow": GoldenCase(compute_drawn_flow, lambda: str(FLOW_VERSION)),
}


def load_golden_outputs(case_name):
    """Return the recorded version and arrays."""
    with np.load(GOLDEN_DIRECTORY / f"{case_name}.npz") as archive:
        outputs = dict(archive)
    return str(outputs.pop("version")), outputs


def find_differences(outputs, expected_outputs):
    """Return a description of each array that differs by more than its tolerance."""
    differences = [f"{name} was added or removed" for name in sorted(outputs.keys() ^ expected_outputs.keys())]
    for name in sorted(outputs.keys() & expected_outputs.keys()):
        actual = outputs[name].astype(float)
        expected = expected_outputs[name].astype(float)
        if not np.array_equal(np.isnan(actual), np.isnan(expected)):
            differences.append(f"{name} has another shape or other NaN values")
            continue
        errors = np.abs(actual - expected)
        error = Tolerance(float(np.nanmean(errors)), float(np.nanmax(errors)))
        tolerance = TOLERANCES.get(name) or TOLERANCES.get(name.split(".")[-1], DEFAULT_TOLERANCE)
        if error.mean > tolerance.mean or error.maximum > tolerance.maximum:
            differences.append(f"{name} differs by {error.mean:.3g} on average and {error.maximum:.3g} at most")
    return differences


def main():
    for case_name, case in CASES.items():
        if case_name == "mesh" and not SHARED_DIRECTORY.exists():
            print(f"{case_name}: skipped, because {SHARED_DIRECTORY} is absent")
            continue
        with TemporaryDirectory() as directory:
            outputs = case.compute_outputs(Path(directory))
        recorded_version, recorded_outputs = load_golden_outputs(case_name)
        if case.get_version() != recorded_version:
            np.savez_compressed(GOLDEN_DIRECTORY / f"{case_name}.npz", version=case.get_version(), **outputs)
            print(f"{case_name}: recorded version {case.get_version()}")
            continue
        differences = find_differences(outputs, recorded_outputs)
        if differences:
            sys.exit(f"{case_name}: the output changed, but its version is still {recorded_version}: {differences}")
        print(f"{case_name}: unchanged")


if __name__ == "__main__":
    main()
