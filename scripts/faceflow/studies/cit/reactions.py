"""Summarize which channels reacted, and when, from reactions.tsv."""

import numpy as np
import pandas as pd

from faceflow.models.preprocessing import invert_scale
from faceflow.statistics.permutation import generate_sign_flips

CHUNK_SIZE = 500  # sign flips; bounds the memory
TIE_TOLERANCE = 1e-9


def compute_group_reactions(reactions: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return the mean over subjects of each kind, channel and time, with a p value corrected for all of these cells.

    The null distribution is that of the largest t among all cells, when the subjects' signs are flipped at random.
    """
    by_subject = reactions.pivot(index="subject", columns=["kind", "channel", "time"], values="difference")
    values = by_subject.fillna(0).to_numpy()
    normalized = values * invert_scale(np.sqrt((values * values).sum(axis=0)))
    sign_flips = generate_sign_flips(len(values), np.random.default_rng(seed))
    chunks = np.array_split(sign_flips, 1 + len(sign_flips) // CHUNK_SIZE)
    null_maxima = np.sort(np.concatenate([np.abs(chunk @ normalized).max(axis=1) for chunk in chunks]))
    observed = np.abs(normalized.sum(axis=0))
    p_values = 1 - np.searchsorted(null_maxima, observed - TIE_TOLERANCE) / len(null_maxima)
    table = pd.DataFrame({"difference": by_subject.mean(), "p_value": p_values, "people": by_subject.count()})
    return table.reset_index()


def find_largest_reactions(reactions: pd.DataFrame) -> pd.DataFrame:
    """Return each subject's row with the largest difference after the onset. That selection overstates its size."""
    after_onset = reactions[reactions["time"] > 0]
    return after_onset.loc[after_onset["difference"].abs().groupby(after_onset["subject"]).idxmax()]
