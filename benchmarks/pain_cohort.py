"""Simulate cohorts with the size and the score distribution of UNBC-McMaster."""

import numpy as np

from faceflow.analysis.dataset import ClipDataset
from faceflow.io.landmarks import COORDINATE_NAMES
from faceflow.simulation.landmarks import FRAME_RATE, simulate_sequence

SUBJECT_COUNT = 25
VAS_COUNTS = (35, 42, 24, 20, 21, 11, 11, 6, 18, 10, 2)  # of sequences, by score
FRAME_RANGE = (48, 440)  # of a sequence's length


def draw_unbc_scores(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return 200 shuffled scores, and each one's subject."""
    vas = rng.permutation(np.arange(len(VAS_COUNTS), dtype=float).repeat(VAS_COUNTS))
    return vas, np.arange(len(vas)) % SUBJECT_COUNT


def simulate_sequences(
    rng: np.random.Generator, vas: np.ndarray, subjects: np.ndarray, frame_range: tuple[int, int]
) -> list[np.ndarray]:
    """Return each sequence's landmarks, shape (frame_count, 66, 2), rounded to the float32 that faceflow stores."""
    sequences = []
    for score, subject in zip(vas, subjects, strict=True):
        landmarks = simulate_sequence(subject, rng, score, rng.integers(*frame_range))
        sequences.append(landmarks.astype(np.float32).astype(float))
    return sequences


def build_dataset(sequences: list[np.ndarray], vas: np.ndarray, subjects: np.ndarray) -> ClipDataset:
    """Return the data set that the workflow would collect from `sequences`."""
    frame_counts = np.array([len(sequence) for sequence in sequences])
    values = [
        np.column_stack([np.arange(len(sequence)) / FRAME_RATE, sequence.reshape(len(sequence), -1)])
        for sequence in sequences
    ]
    landmark_features = {
        "values": np.vstack(values).astype(np.float32),
        "names": np.array(["time", *COORDINATE_NAMES]),
        "frames": frame_counts,
    }
    row_numbers = np.arange(len(vas))
    return ClipDataset(
        id=row_numbers.astype(str),
        subject=np.char.zfill(subjects.astype(str), 3),
        target=vas,
        row=row_numbers,
        seconds=frame_counts / FRAME_RATE,
        kind=np.full(len(vas), "66 landmarks"),
        simulated=True,
        features={"landmarks": landmark_features},
        exclusions=dict.fromkeys(("id", "subject", "what", "why"), np.array([], str)),
    )
