"""The sentences with which a report describes its intervals and p values."""

import pandas as pd

from faceflow.report.page import format_count, format_p_value
from faceflow.statistics.intervals import ALPHA
from faceflow.statistics.permutation import compute_min_sign_flip_p_value

INTERVAL_METHOD = "Intervals are t intervals with a jackknife over people"
CROSS_VALIDATED_INTERVALS = (
    f"Metrics pool the held-out predictions. {INTERVAL_METHOD}, whose variance is doubled because the folds share "
    "their training people."
)
SIGN_FLIP_TEST = "p values flip the signs of people's effects, and are never smaller than the t test's."


def is_above_chance(headline: pd.Series) -> bool:
    """Return whether the test in `headline`, a row of metrics.tsv, rejects chance."""
    return bool(headline["p_value"] <= ALPHA)


def format_p_clause(p_value: float) -> str:
    """Return `p_value` as a clause, such as `p = 0.012` or `p < 0.0001`."""
    if pd.isna(p_value):
        return "too few people for a test"
    text = format_p_value(p_value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def describe_chance_result(headline: pd.Series, min_p_value: float) -> str:
    """Return the sentence that replaces the comparisons of a method that is not above chance."""
    evidence = format_p_clause(headline["p_value"])
    if min_p_value > ALPHA:
        evidence += f", and no p value below {format_p_value(min_p_value)} is attainable here"
    return f"That is not shown to beat chance ({evidence}), so it is compared with no other method."


def describe_refit_test(permutation_count: int) -> str:
    """Return the method of a p value that permutes subjects' labels."""
    return (
        f"A p value exchanges the labels between people up to {permutation_count:,} times, and each time assigns "
        "the folds and fits the method again."
    )


def describe_sample_limits(metrics: pd.DataFrame, subject_count: int, min_p_value: float) -> list[str]:
    """Return a sentence for each test or interval that `subject_count` subjects do not allow."""
    limits = []
    sample_size = format_count(subject_count)
    if min_p_value > ALPHA:
        limits.append(
            f"With {sample_size} and these settings, the smallest attainable p is {format_p_value(min_p_value)}, "
            f"which exceeds {ALPHA}: no method can be shown to be above chance."
        )
    min_two_sided_p_value = 2 * compute_min_sign_flip_p_value(subject_count)
    if min_two_sided_p_value > ALPHA:
        limits.append(
            f"With {sample_size}, the smallest attainable p for a difference between two methods is "
            f"{format_p_value(min_two_sided_p_value)}, which exceeds {ALPHA}."
        )
    estimates = metrics[~metrics["metric"].str.startswith("gain_over_")]
    if (estimates["value"].notna() & estimates["ci_low"].isna()).any():
        limits.append(
            "A figure has no interval where it rests on one person, or where the people do not differ in it, since "
            "its variation cannot be estimated then."
        )
    return limits
