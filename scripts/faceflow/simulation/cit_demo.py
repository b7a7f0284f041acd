"""Simulate the subjects of the CIT demo, and format them as a tracker's exports."""

import numpy as np
import pandas as pd

from faceflow.simulation.cit import FIXED_DESIGN, REACTION_SIZES, simulate_subject
from faceflow.simulation.cit_sheet import KNOWLEDGEABLE_PREFIX
from faceflow.track import Track

# A knowledgeable subject has one primary kind of reaction and a weak form of the others. Both scale REACTION_SIZES.
PRIMARY_SCALE_RANGE = (0.5, 0.9)
SECONDARY_SCALE = 0.15


def simulate_demo_subject(subject: str, seed: int) -> tuple[Track, pd.DataFrame]:
    """Return the track and the events of a `subject` of `build_demo_rows`."""
    prefix, _, suffix = subject.rpartition("-")
    number = int(suffix)
    is_knowledgeable = prefix == KNOWLEDGEABLE_PREFIX
    reaction = {}
    if is_knowledgeable:
        primary_kind = list(REACTION_SIZES)[(number - 1) % len(REACTION_SIZES)]
        primary_scale = np.random.default_rng([seed, number]).uniform(*PRIMARY_SCALE_RANGE)
        for kind, size in REACTION_SIZES.items():
            reaction[kind] = size * (primary_scale if kind == primary_kind else SECONDARY_SCALE)
    return simulate_subject([seed, number, is_knowledgeable], reaction, FIXED_DESIGN)


def format_export_csv(track: Track) -> str:
    """Return a simulated `track` as a generic export with a `time` column."""
    # The values have three decimals, so a lookup table is much faster than formatting each cell.
    thousandths = np.rint(track.values * 1000).astype(int)
    cell_texts = np.array([f"{value / 1000:g}" for value in range(thousandths.max() + 1)], dtype=object)
    lines = [f"time,{','.join(track.channels)}\n"]
    for time, cells in zip(track.time, cell_texts[thousandths].tolist(), strict=True):
        lines.append(f"{time:.4f},{','.join(cells)}\n")
    return "".join(lines)
