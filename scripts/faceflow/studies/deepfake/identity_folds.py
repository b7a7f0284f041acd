"""Assign subjects to folds, where a fake video can show two subjects."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from faceflow.evaluation.splits import Folds
from faceflow.studies.deepfake.videos import SUBJECT_COLUMNS

MAX_GROUP_RATIO = 1.25  # of a group's size to the mean number of linked subjects in a fold


def assign_identity_folds(videos: pd.DataFrame, max_fold_count: int, seed: int) -> Folds:
    """Return folds that test a video if they hold both of its subjects, and train on it if they hold neither.

    `videos` has SUBJECT_COLUMNS and `is_fake`.
    """
    group_by_subject = _group_linked_subjects(videos, max_fold_count, seed)
    fold_by_group = dict.fromkeys(group_by_subject.values(), 0)
    fold_count = min(max_fold_count, len(fold_by_group))
    group_counts = videos["is_fake"].groupby(videos["subject"].map(group_by_subject)).agg(fakes="sum", videos="size")
    group_counts = group_counts.sort_values(["fakes", "videos"], ascending=False, kind="stable")

    # Greedy balancing: a group with fakes joins the fold with the fewest fakes, and any other group the fold with the
    # fewest real videos. The other count breaks ties.
    fold_fake_counts = np.zeros(fold_count)
    fold_real_counts = np.zeros(fold_count)
    for group, fake_count, video_count in group_counts.itertuples():
        if fake_count:
            fold = np.lexsort([fold_real_counts, fold_fake_counts])[0]
        else:
            fold = np.lexsort([fold_fake_counts, fold_real_counts])[0]
        fold_by_group[group] = fold
        fold_fake_counts[fold] += fake_count
        fold_real_counts[fold] += video_count - fake_count

    first_folds, second_folds = (
        videos[column].map(group_by_subject).map(fold_by_group).to_numpy() for column in SUBJECT_COLUMNS
    )
    all_folds = np.arange(fold_count)
    training_mask = (first_folds[:, None] != all_folds) & (second_folds[:, None] != all_folds)
    return Folds(np.where(first_folds == second_folds, first_folds, -1), training_mask)


def _group_linked_subjects(videos: pd.DataFrame, fold_count: int, seed: int) -> dict[str, int]:
    """Return each subject's group. Subjects who share fakes are merged, strongest link first, up to a size limit."""
    subjects = np.random.default_rng(seed).permutation(np.unique(videos[SUBJECT_COLUMNS].to_numpy(str))).tolist()
    index_by_subject = {subject: index for index, subject in enumerate(subjects)}
    first_indices, second_indices = (videos[column].map(index_by_subject) for column in SUBJECT_COLUMNS)

    link_counts: Counter[tuple[int, int]] = Counter()
    neighbors = defaultdict(set)
    for first, second in zip(first_indices, second_indices, strict=True):
        if first != second:
            link_counts[min(first, second), max(first, second)] += 1
            neighbors[first].add(second)
            neighbors[second].add(first)

    def compute_link_strength(link: tuple[int, int]) -> int:
        common_neighbors = neighbors[link[0]] & neighbors[link[1]]
        return link_counts[link] * (1 + len(common_neighbors))

    # A subject who appears only as the source of others' fakes has size 0, and so joins one of those others.
    group_sizes = Counter(set(first_indices))
    linked_count = len(neighbors.keys() & group_sizes.keys())
    max_group_size = max(2, np.ceil(MAX_GROUP_RATIO * linked_count / fold_count))
    groups = DisjointSet(range(len(subjects)))
    for first, second in sorted(link_counts, key=lambda link: (-compute_link_strength(link), link)):
        merged_size = group_sizes[groups[first]] + group_sizes[groups[second]]
        if not groups.connected(first, second) and merged_size <= max_group_size:
            groups.merge(first, second)
            group_sizes[groups[first]] = merged_size
    return {subject: groups[index] for subject, index in index_by_subject.items()}
