"""The `faceflow` method's candidate events in one recording.

The recording is read in blocks, so memory use does not grow with its length.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faceflow import storage
from faceflow.flow.flow_file import find_valid_runs
from faceflow.records import Record
from faceflow.studies.spotting.features.motion import read_motion
from faceflow.studies.spotting.methods.pulses import Candidate, find_candidates
from faceflow.studies.spotting.timelines import Timeline

BLOCK_SECONDS = 60
OVERLAP_SECONDS = 6
MIN_SEGMENT_SECONDS = 0.2


class _Block(NamedTuple):
    """`rows` includes the overlap with the adjacent blocks. `start` and `stop`, in seconds, exclude it."""

    rows: slice
    start: float
    stop: float


def write_candidates(path: Path, record: Record) -> float:
    """Write the groups `candidates` and `timeline` to `path`. Return the frame rate of the source video."""
    candidates: list[Candidate] = []
    timeline = Timeline(record["seconds"])
    track_path = Path(record["files"]["tracks"])
    with (
        storage.open_hdf5(Path(record["files"]["crops"])) as crop_file,
        storage.open_hdf5(Path(record["files"]["flow"])) as flow_file,
    ):
        times = flow_file["time"][:]
        for block in _iter_blocks(times, flow_file["valid"][:]):
            motion = read_motion(track_path, crop_file, flow_file, block.rows)
            block_candidates, scores = find_candidates(motion)
            candidates += [candidate for candidate in block_candidates if block.start <= candidate.apex < block.stop]
            is_in_block = (block.start <= motion.times) & (motion.times < block.stop)
            timeline.add_scores(motion.times[is_in_block], scores[is_in_block])
        source_fps = float(flow_file["frame"][-1] / times[-1]) if times[-1] else 1.0
    storage.save_tree(path, {"candidates": _to_columns(sorted(candidates)), "timeline": timeline.to_columns()})
    return source_fps


def _to_columns(candidates: list[Candidate]) -> dict[str, np.ndarray]:
    return {
        "onset": np.array([candidate.onset for candidate in candidates], float),
        "apex": np.array([candidate.apex for candidate in candidates], float),
        "duration": np.array([candidate.duration for candidate in candidates], float),
        "score": np.array([candidate.score for candidate in candidates], float),
        "region": np.array([candidate.region_index for candidate in candidates], float),
        "size": np.array([candidate.amplitude for candidate in candidates], float),
        "asymmetry": np.array([candidate.asymmetry for candidate in candidates], float),
    }


def _iter_blocks(times: np.ndarray, is_valid: np.ndarray) -> Iterator[_Block]:
    """Split each contiguous segment with valid flow into equal blocks of at most BLOCK_SECONDS."""
    for first_row, last_row in find_valid_runs(is_valid):
        segment_seconds = times[last_row] - times[first_row]
        if segment_seconds < MIN_SEGMENT_SECONDS:
            continue
        block_count = int(np.ceil(segment_seconds / BLOCK_SECONDS))
        boundaries = np.linspace(times[first_row], times[last_row] + 1e-6, block_count + 1)
        for start, stop in pairwise(boundaries):
            start_row, stop_row = np.searchsorted(times, [start - OVERLAP_SECONDS, stop + OVERLAP_SECONDS])
            yield _Block(slice(max(first_row, start_row), min(last_row + 1, stop_row)), start, stop)
