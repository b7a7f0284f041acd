"""The spotting study's simulated cohort."""

from typing import Any

import numpy as np

from faceflow.analysis.study import Row, SampleSource
from faceflow.simulation.movements import MovementProfile, plan_movements
from faceflow.studies.spotting.kinds import classify_duration


def list_demo_recordings(source: SampleSource) -> list[Row]:
    """Return one recording for each subject, and for the first subject a second one without movement."""
    directory = f"{source['directory']}/demo"
    seconds = float(source["demo"]["seconds"])
    rows = []
    for index in range(source["demo"]["people"]):
        subject = f"person-{index + 1:02}"
        movements = plan_movements(np.random.default_rng(index), seconds, MovementProfile())
        rows.append(_build_row(directory, subject, subject, seconds, movements))
    first_subject = rows[0]["subject"]
    rows.append(_build_row(directory, first_subject, f"{first_subject}-still", seconds / 2, []))
    return rows


def _build_row(directory: str, subject: str, recording_id: str, seconds: float, movements: list[dict[str, Any]]) -> Row:
    annotations = [
        [movement["onset"], movement["duration"], str(classify_duration(movement["duration"]))]
        for movement in movements
    ]
    return {
        "id": recording_id,
        "subject": subject,
        "source": f"{directory}/{subject}",
        "annotations": annotations,
        "recording": f"{directory}/{subject}/{recording_id}.mp4",
        "plan": {"seconds": seconds, "movements": movements},
    }
