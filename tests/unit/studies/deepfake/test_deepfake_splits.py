"""Folds in which a fake belongs to two subjects."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.errors import InputError
from faceflow.studies.deepfake.identity_folds import assign_identity_folds
from faceflow.studies.deepfake.splits import SplitScheme, assign_scheme_folds
from faceflow.studies.deepfake.videos import SUBJECT_COLUMNS
from support.face_swaps import build_swap_table

SETTINGS = {"folds": 5, "seed": 0}


@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 14)), min_size=1, max_size=40), st.integers(2, 6))
def test_no_subject_is_in_both_training_and_test(pairs, fold_count):
    videos = build_swap_table(pairs)
    subjects = videos[SUBJECT_COLUMNS].to_numpy()
    folds = assign_identity_folds(videos, fold_count, 0)
    assert (folds.test_fold[~videos["is_fake"]] >= 0).all()
    for _, training_indices, test_indices in folds.iter_splits():
        assert not set(subjects[training_indices].flat) & set(subjects[test_indices].flat)


def test_only_the_links_between_cliques_are_untested():
    clique_pairs = [pair for first in range(0, 50, 10) for pair in permutations(range(first, first + 10), 2)]
    link_pairs = [(first, first + 10) for first in range(0, 40, 10)]
    folds = assign_identity_folds(build_swap_table(clique_pairs + link_pairs), 5, 0)
    assert np.bincount(folds.test_fold + 1).tolist() == [4, 100, 100, 100, 100, 100]


def test_unseen_manipulation_is_excluded_from_training():
    videos = build_swap_table([(0, 1), (2, 3), (4, 5)], manipulations=("a", "b"))
    folds = assign_scheme_folds(Path(), videos, SETTINGS)[SplitScheme("unseen_manipulation", "a")]
    for _, training_indices, test_indices in folds.iter_splits():
        assert set(videos["manipulation"][training_indices]) == {"", "b"}
        assert set(videos["manipulation"][test_indices]) == {"", "a"}


def test_one_pair_of_subjects_is_rejected():
    with pytest.raises(InputError, match="swaps need 4 people"):
        assign_scheme_folds(Path("s.csv"), build_swap_table([(0, 1), (1, 0)]), SETTINGS)
