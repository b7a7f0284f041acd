"""The baseline `clock`, which uses no face."""

import numpy as np
import pandas as pd

from faceflow.studies.spotting.kinds import classify_duration


def generate_clock_events(
    training_annotations: pd.DataFrame, training_seconds: float, test_recordings: pd.DataFrame
) -> pd.DataFrame:
    """Return evenly spaced events in `test_recordings`, at the rate and median duration of `training_annotations`."""
    period_seconds = training_seconds / len(training_annotations)
    duration = training_annotations["duration"].median()
    kind = str(classify_duration(duration))
    tables = []
    for recording in test_recordings.itertuples():
        onsets = np.arange(period_seconds / 2, recording.seconds, period_seconds)
        tables.append(pd.DataFrame({"onset": onsets}).assign(id=recording.id, duration=duration, score=1.0, kind=kind))
    return pd.concat(tables)
