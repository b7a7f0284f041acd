"""Check whether habituation to repeated items could be mistaken for recognition.

A response that fades as an item repeats separates a frequent item from rare ones in any subject. Regression cannot
remove it: the late showings of the frequent item have no counterpart among the rare ones.
"""

import numpy as np

from faceflow.models.preprocessing import invert_scale
from faceflow.studies.cit.confounds import center_within_presentations
from faceflow.studies.cit.subject import Answers

# An interrupted presentation or one shared control item stays below this; ten presentations of the paper's design
# exceed it.
MAX_HABITUATION_BIAS = 0.5
MAX_UNNAMED_FRACTION = 0.05
MIN_SINGLE_CONTROL_FRACTION = 0.75  # of the control answers, in a log with the paper's layout


def describe_repetition_confound(answers: Answers) -> str:
    """Return why item repetition may explain a difference between critical and control items, or ""."""
    if has_item_names(answers):
        if compute_habituation_bias(answers) > MAX_HABITUATION_BIAS:
            return (
                "Critical and control items were not shown equally often, so recognition cannot be told from "
                "habituation to the more frequent items."
            )
    elif _has_paper_layout(answers):
        return (
            "The log has the layout of the paper's design, which draws a new control item for each asking, so "
            "recognition cannot be told from habituation to the critical item. If the control items were fixed, "
            "name the items in an item column."
        )
    return ""


def has_item_names(answers: Answers) -> bool:
    """Return whether the log names enough of the items to show how often each was presented."""
    return bool(np.mean(answers.showing_count == 0) <= MAX_UNNAMED_FRACTION)


def _has_paper_layout(answers: Answers) -> bool:
    """Return whether presentations have one control item each, and either a buffer or truth and lie sessions."""
    control_presentations = answers.presentation[~answers.critical]
    control_counts = np.bincount(control_presentations, minlength=1)
    has_one_control = np.mean(control_counts[control_presentations] == 1) > MIN_SINGLE_CONTROL_FRACTION
    return bool(has_one_control and (answers.position.min() > 0 or {"truth", "lie"} <= set(answers.session_type)))


def compute_habituation_bias(answers: Answers) -> float:
    """Return the largest shift of a detector's z that a habituating response of one standard deviation can cause.

    Every monotone habituation curve is a mixture of steps, so the worst case is a step: a response to the first k
    showings of each item and none after. An answer whose item was shown n times is among those with probability
    min(1, k / n). Answers without an item name are ignored.
    """
    is_named = answers.showing_count > 0
    label_contrast = center_within_presentations(answers, answers.critical)
    named_contrast = label_contrast[is_named] - label_contrast[is_named].mean()
    showing_counts = answers.showing_count[is_named]
    response_probabilities = np.minimum(1, np.unique(showing_counts)[:, None] / showing_counts)
    max_shift = np.abs(response_probabilities @ named_contrast).max()
    return float(max_shift * invert_scale(np.sqrt(label_contrast @ label_contrast)))
