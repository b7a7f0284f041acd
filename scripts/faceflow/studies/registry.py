"""List every study. Targets, config sections, `--help`, `init`, bundles and the index derive from `STUDIES`."""

from typing import Any

from faceflow.analysis.study import Study
from faceflow.studies.ados.study import STUDY as ADOS_STUDY
from faceflow.studies.cit.study import STUDY as CIT_STUDY
from faceflow.studies.deepfake.study import STUDY as DEEPFAKE_STUDY
from faceflow.studies.emotion.study import STUDY as EMOTION_STUDY
from faceflow.studies.faces.study import STUDY as FACES_STUDY
from faceflow.studies.pain.study import STUDY as PAIN_STUDY
from faceflow.studies.spotting.study import STUDY as SPOTTING_STUDY

# In the order of `faceflow --help` and of the index. The first one's report is the default target.
STUDIES: tuple[Study[Any], ...] = (
    CIT_STUDY,
    EMOTION_STUDY,
    PAIN_STUDY,
    DEEPFAKE_STUDY,
    SPOTTING_STUDY,
    ADOS_STUDY,
    FACES_STUDY,
)


def get_study(name: str) -> Study[Any]:
    """Return the study called `name`."""
    return {study.name: study for study in STUDIES}[name]
