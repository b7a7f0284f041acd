"""The reports and baselines of the emotion and pain studies when the features carry no signal."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from faceflow.analysis.dataset import save_clips
from faceflow.analysis.results import PredictiveResults
from faceflow.studies.emotion.study import STUDY
from pain_cohort import build_dataset
from support.cohorts import (
    SETTINGS,
    build_emotion_clips,
    predict_held_out_outputs,
    simulate_emotion_table,
    simulate_pain_cohort,
)
from support.predictive_studies import run_predictive_steps


def build_group_table(group_sizes, effect=0.0):
    """Return six clips of each subject, all with the label of the subject's group."""
    table = simulate_emotion_table(subject_count=sum(group_sizes), clips_per_subject=6, effect=0)
    is_second_group = table.index // 6 >= group_sizes[0]
    return table.assign(label=np.where(is_second_group, "b", "a"), f0=table["f0"] + effect * is_second_group)


def run_emotion_study(directory, table, draws_figures=False, fold_count=5):
    """Run the study's steps on `table`, and return the results and the report page."""
    save_clips(directory / "features.h5", build_emotion_clips(table))
    job = run_predictive_steps(STUDY, directory, SETTINGS["emotion"] | {"permutations": 19, "folds": fold_count})
    if draws_figures:
        STUDY.report.draw_figures(job)
    return PredictiveResults.from_job(job), STUDY.report.build_page(job)


def test_model_at_chance_reports_balanced_accuracy_without_comparisons_or_feature_importance(tmp_path):
    results, page = run_emotion_study(tmp_path, build_group_table((16, 4)), draws_figures=True)
    expected = balanced_accuracy_score(results.clips.target, results.predicted["faceflow"])
    assert f"balanced accuracy of {100 * expected:.1f}%" in page.finding[0]
    estimate = results.get_metric("balanced_accuracy")
    assert estimate["ci_low"] <= 0.5 <= estimate["ci_high"]
    assert estimate["p_value"] == pytest.approx(results.refit_p_values["faceflow"], rel=1e-5)
    assert not re.search("better than|worse than|different from", " ".join(page.finding))
    assert not next(section for section in page.sections if section.title == "What drove each class").parts
    assert not list(tmp_path.glob("figures/drivers*"))
    assert results.metrics.query("metric.str.startswith('gain_over_')")["p_value"].isna().all()


def test_refit_test_detects_a_group_difference(tmp_path):
    results, page = run_emotion_study(tmp_path, build_group_table((6, 6), effect=4), fold_count=2)
    assert results.get_metric("balanced_accuracy")["p_value"] == 0.05
    assert "better than the best baseline" in page.finding[1]


def test_report_states_the_smallest_attainable_p_value(tmp_path):
    _, page = run_emotion_study(tmp_path, build_group_table((2, 2), effect=4))
    assert "no p value below 0.33" in page.finding[1]
    assert any("smallest attainable p is 0.33" in limit for limit in page.limits)


@pytest.mark.parametrize("group_sizes", [(2, 2), (4, 4), (3, 5)])
def test_majority_baseline_accuracy_is_the_majority_fraction(group_sizes):
    clips = build_emotion_clips(build_group_table(group_sizes))
    predicted = predict_held_out_outputs("emotion", "baselines", clips)["majority"].argmax(axis=1)
    assert np.mean(predicted == clips.y) == max(group_sizes) / sum(group_sizes)


def test_median_baseline_has_the_error_of_the_best_constant():
    sequences, _, subjects = simulate_pain_cohort(subject_count=4, sequences_per_subject=2)
    clips = replace(build_dataset(sequences, np.zeros(8), subjects), target=np.where(subjects < 2, 8.0, 0.0))
    predicted = predict_held_out_outputs("pain", "baselines", clips)["median"][:, 0]
    assert np.abs(predicted - clips.y).mean() == 4
