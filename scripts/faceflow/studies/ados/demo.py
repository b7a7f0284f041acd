"""The ADOS study's simulated cohort."""

from dataclasses import replace

import numpy as np

from faceflow.analysis.study import Row, SampleSource
from faceflow.simulation.movements import MovementProfile, plan_movements

GROUP_PROFILES = (
    ("control", MovementProfile()),
    ("study", MovementProfile(rest_seconds=2.2, mouth_fraction=0.2, unilateral_fraction=0.6)),
)
SCENE_NAMES = ("conversation", "story")


def list_demo_recordings(source: SampleSource) -> list[Row]:
    """Return one interview for each subject. For half of each group, the interviewer is visible in the second scene."""
    directory = f"{source['directory']}/demo"
    scene_seconds = source["demo"]["seconds"]
    interview_seconds = len(SCENE_NAMES) * scene_seconds
    rows = []
    for index in range(source["demo"]["people"]):
        subject = f"person-{index + 1:02}"
        rng = np.random.default_rng(index)
        group, group_profile = GROUP_PROFILES[index % 2]
        rest_seconds = group_profile.rest_seconds * rng.lognormal(0, 0.2)
        profile = replace(group_profile, rest_seconds=rest_seconds, amplitude_pixels=rng.uniform(3.5, 5))
        plan = {"seconds": interview_seconds, "movements": plan_movements(rng, interview_seconds, profile)}
        if index % 4 < 2:
            plan["interviewer_from"] = scene_seconds
        scenes = [[scene_index * scene_seconds, scene_seconds, name] for scene_index, name in enumerate(SCENE_NAMES)]
        rows.append(
            {
                "id": subject,
                "subject": subject,
                "target": group,
                "scenes": scenes,
                "plan": plan,
                "source": f"{directory}/{subject}",
                "recording": f"{directory}/{subject}/{subject}.mp4",
            }
        )
    return rows
