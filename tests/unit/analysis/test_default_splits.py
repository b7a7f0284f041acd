import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.analysis.splits import DEFAULT_DESIGN
from support.cohorts import build_emotion_clips


@given(st.lists(st.integers(2, 7), min_size=2, max_size=4), st.integers(2, 6), st.integers(0, 99))
def test_folds_separate_subjects_and_train_on_every_label(subjects_per_label, fold_count, seed):
    labels = np.repeat(np.arange(len(subjects_per_label)), subjects_per_label).repeat(2)
    clips = build_emotion_clips(pd.DataFrame({"f0": 0.0, "subject": np.arange(len(labels)) // 2, "label": labels}))
    _, folds = DEFAULT_DESIGN.assign_folds(clips, {"folds": fold_count, "seed": seed})
    for _, training_indices, test_indices in folds.iter_splits():
        assert not set(clips.subject[training_indices]) & set(clips.subject[test_indices])
        assert set(clips.y[training_indices]) == set(clips.y)


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        (["a", "a", "a"], "it has 1 different labels"),
        (["a", "a", "b"], "only one person has the label 'b'"),
        ([2.0, 2.0, 2.0], "every score is 2"),
    ],
)
def test_targets_that_cannot_be_cross_validated_are_reported(targets, message):
    ((reason, _),) = DEFAULT_DESIGN.find_errors(np.arange(3), np.array(targets))
    assert message in reason
