"""A directory of landmark files is timed by its frame numbers, like a directory of frames."""

import numpy as np
import pytest

from faceflow.errors import InputError
from faceflow.studies.pain.features.landmarks import extract_landmarks
from support.cohorts import simulate_pain_cohort, write_unbc_archive


def test_landmark_files_keep_their_times_and_require_a_frame_rate(tmp_path):
    write_unbc_archive(tmp_path, *simulate_pain_cohort(subject_count=1, sequences_per_subject=1, frame_range=(8, 9)))
    landmark_paths = sorted(tmp_path.rglob("*_aam.txt"))
    landmark_paths[3].unlink()
    record = {"path": str(landmark_paths[0].parent), "sequence": None, "fps": None, "folder_fps": 0}
    with pytest.raises(InputError, match="no times"):
        extract_landmarks(record)
    assert extract_landmarks(record | {"fps": 25}).values[:, 0] == pytest.approx(np.r_[0:3, 4:8] / 25)
