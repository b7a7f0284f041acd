"""Matching of spotted events to annotations, in the frames of each recording."""

import numpy as np
import pandas as pd

from faceflow.evaluation.interval_matching import match_intervals, score_intervals


def convert_to_frames(events: pd.DataFrame, recordings: pd.DataFrame) -> pd.DataFrame:
    """Convert `onset` and `duration` in seconds to `onset` and `offset` in frames, with both ends included."""
    fps = events["id"].map(recordings.set_index("id")["rate"]).astype(float)
    first_frame = (events["onset"] * fps).round()
    stop_frame = ((events["onset"] + events["duration"]) * fps).round()
    return pd.DataFrame({"id": events["id"], "onset": first_frame, "offset": np.maximum(first_frame, stop_frame - 1)})


def compute_f1(events: pd.DataFrame, annotations: pd.DataFrame, recordings: pd.DataFrame) -> float:
    """Return the F1 of `events` against `annotations`, pooled over `recordings`. Other recordings are ignored."""
    events = events[events["id"].isin(recordings["id"])]
    annotations = annotations[annotations["id"].isin(recordings["id"])]
    return score_intervals(convert_to_frames(events, recordings), convert_to_frames(annotations, recordings)).f1


def label_outcomes(events: pd.DataFrame, annotations: pd.DataFrame, recordings: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each true positive, false positive and false negative, with `outcome` tp, fp or fn.

    A true positive takes the `kind` of its annotation. Events in unannotated recordings are dropped.
    """
    annotated_ids = recordings["id"][recordings["annotated"]]
    events = events[events["id"].isin(annotated_ids)].reset_index(drop=True)
    annotations = annotations.reset_index(drop=True)
    match_indices = match_intervals(convert_to_frames(events, recordings), convert_to_frames(annotations, recordings))
    is_matched = match_indices >= 0

    annotations = annotations.rename(columns={"onset": "annotated_onset", "duration": "annotated_duration"})
    matched_annotations = annotations.reindex(match_indices).reset_index(drop=True)
    positives = events[["id", "onset", "duration", "score"]].join(matched_annotations.drop(columns="id"))
    positives["kind"] = positives["kind"].fillna(events["kind"])
    positives["outcome"] = np.where(is_matched, "tp", "fp")
    false_negatives = annotations.drop(match_indices[is_matched]).assign(outcome="fn")
    return pd.concat([positives, false_negatives], ignore_index=True)
