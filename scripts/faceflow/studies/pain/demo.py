"""List and simulate the pain demo's landmark tables."""

import zlib
from pathlib import Path

import numpy as np

from faceflow.analysis.study import Row, SampleSource
from faceflow.simulation.landmarks import build_landmark_table, simulate_sequence
from faceflow.storage import write_atomically, write_text

DEMO_SCORES = (0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 9, 10)  # mostly low, as in a clinic
FRAME_COUNT_RANGE = (90, 260)  # without pain
EXTRA_FRAMES_PER_POINT = 8  # a painful movement takes longer, as it does in a clinic


def list_demo_recordings(source: SampleSource) -> list[Row]:
    """Return the demo's sequences. Each subject has one directory."""
    if source["is_new"]:
        subjects = ["newcomer"]
    else:
        subjects = [f"person-{index + 1:02}" for index in range(source["demo"]["people"])]
    rows = []
    for subject in subjects:
        directory = f"{source['directory']}/demo/{subject}"
        for take in range(source["demo"]["sequences"]):
            sequence_id = f"{subject}-{take + 1}"
            vas = DEMO_SCORES[zlib.crc32(sequence_id.encode()) % len(DEMO_SCORES)]
            row = {"id": sequence_id, "subject": subject, "source": directory}
            rows.append(row | {"recording": f"{directory}/{sequence_id}.csv", "target": float(vas)})
    return rows


def simulate_subject(directory: Path, rows: list[Row], seed: int) -> None:
    """Write one subject's landmark tables into `directory`."""
    subject_seed = zlib.crc32(f"{seed} {directory.name}".encode())
    with write_atomically(directory) as partial_directory:
        for row in rows:
            rng = np.random.default_rng([seed, zlib.crc32(row["id"].encode())])
            frame_count = int(rng.uniform(*FRAME_COUNT_RANGE) + EXTRA_FRAMES_PER_POINT * row["target"])
            table = build_landmark_table(simulate_sequence(subject_seed, rng, row["target"], frame_count))
            write_text(partial_directory / f"{row['id']}.csv", table.assign(simulated=True).to_csv(index=False))
