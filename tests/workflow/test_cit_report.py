"""`cit_report` as a user runs it: from another directory, with a checkout and names that need quoting."""

import re
from collections import Counter
from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from sklearn.metrics import roc_auc_score

from support.checkout import copy_workflow
from support.interviews import SHORT_DESIGN, simulate_interview, write_interview

CONFIG = {"cit": {"samples": "my data/samples.csv", "permutations": 999}}
SHEET = """subject,recording,events,knowledgeable
=1+1,a {1}.csv,a {1}.tsv,true
<b>Zoë</b>,b's $x.csv,b's $x.tsv,false
short,c.csv,c.tsv,true
"""
KNOWLEDGEABLE_SUBJECT = "'=1+1"  # as the tables escape it
CHECKOUT = "the code"
REPORTING_RULES = {"cit_score", "cit_draw_figures", "cit_write_report"}


@pytest.fixture(scope="module")
def project(tmp_path_factory, run_workflow):
    """A directory in which `cit_report` has finished."""
    directory = tmp_path_factory.mktemp("lab") / "étude 1"
    data_directory = directory / "my data"
    data_directory.mkdir(parents=True)
    copy_workflow(directory / CHECKOUT)
    write_interview(data_directory, "a {1}", *simulate_interview(stillness=0.4))
    write_interview(data_directory, "b's $x", *simulate_interview(4))
    write_interview(data_directory, "c", *simulate_interview(0, replace(SHORT_DESIGN, questions=("name",))))
    (data_directory / "samples.csv").write_text(SHEET, encoding="utf-8")
    run = run_workflow(directory, CONFIG, "cit_report", "--cores", "16", checkout=directory / CHECKOUT)
    assert run.returncode == 0, run.stderr
    return directory


@pytest.fixture
def count_reruns(project, run_workflow):
    """A function that returns the job count of each rule in a dry run, with overrides of the section `cit`."""

    def count_jobs(**overrides):
        run = run_workflow(project, {"cit": CONFIG["cit"] | overrides}, "--dry-run", checkout=project / CHECKOUT)
        assert run.returncode == 0, run.stderr
        rule_names = re.findall(r"^(?:local)?rule (\w+):", run.stdout, re.MULTILINE)
        return Counter(name for name in rule_names if name != "cit_report")

    return count_jobs


def read_result_table(project, name):
    return pd.read_csv(project / "results" / "cit" / f"{name}.tsv", sep="\t")


def read_knowledgeable_rows(project, name):
    table = read_result_table(project, name)
    return table[table["subject"] == KNOWLEDGEABLE_SUBJECT]


def test_every_subject_gets_a_decision_or_a_reason(project):
    decisions = read_result_table(project, "decisions").set_index("subject")
    assert decisions["detected"].to_dict() == {KNOWLEDGEABLE_SUBJECT: True, "<b>Zoë</b>": False, "short": False}
    assert np.isnan(decisions.loc["short", "p_value"])
    assert "one question" in decisions.loc["short", "note"]


def test_metrics_match_the_predictions(project):
    metrics = read_result_table(project, "metrics").set_index(["method", "protocol", "subset", "metric"])
    assert list(metrics)[:5] == ["value", "ci_low", "ci_high", "p_value", "n"]
    splits = read_result_table(project, "predictions").groupby(["method", "protocol", "subset"])
    assert len(splits) == 24
    for split, predictions in splits:
        by_subject = [rows for _, rows in predictions.groupby("subject")]
        accuracy = np.mean([(rows["predicted"] == rows["critical"]).mean() for rows in by_subject])
        auc = np.mean([roc_auc_score(rows["critical"], rows["score"]) for rows in by_subject])
        expected = pytest.approx([accuracy, len(predictions)], 1e-5)
        assert metrics.loc[(*split, "accuracy"), ["value", "n"]].tolist() == expected
        assert metrics.loc[(*split, "auc"), "value"] == pytest.approx(auc, abs=1e-3)


def test_saved_features_folds_and_model_reproduce_the_scores(project):
    with h5py.File(project / "results/cit/features.h5") as file:
        safe_name = next(iter(file))
        features = file[safe_name]["paper/values"][()]
    model = load_file(project / f"results/cit/models/paper/{safe_name}.safetensors")
    test_folds = read_knowledgeable_rows(project, "folds").query("protocol == 'question_out'")["fold"].to_numpy()
    key = "question_out/fold1/paper/all"
    scores = features[test_folds == 1] @ model[f"{key}/coefficients"] + model[f"{key}/intercept"]
    predictions = read_knowledgeable_rows(project, "predictions")
    expected = predictions.query("protocol == 'question_out' and fold == 1 and method == 'paper'")["score"]
    np.testing.assert_allclose(scores, expected, atol=1e-3)


def test_searching_test_ranks_the_critical_items_of_the_knowledgeable_subject_first(project):
    top_items = read_knowledgeable_rows(project, "searching").query("rank == 1")["item"]
    assert sorted(top_items) == ["city-word-1", "month-word-1", "name-word-1"]


def test_report_is_self_contained_and_has_no_item_or_path(project):
    page = (project / "results/cit/report.html").read_text(encoding="utf-8")
    assert "in 1 of the 1 who know the items and in 0 of the 1 who do not know the items; 1 person could not" in page
    assert "&lt;b&gt;Zoë" in page
    assert "999 shuffles" in page
    text = re.sub(r'"data:image/png;base64,[^"]+"', "", page)
    for forbidden in ("<b>", "-word-", str(project.parent), "//", "<script", "Simulated data"):
        assert forbidden not in text
    file_names = {path.name for path in (project / "results/cit/figures").glob("[!.]*")}
    figure_names = re.findall(r"\(figures/(\w+)", text)
    assert file_names == {f"{name}.{suffix}" for name in figure_names for suffix in ("pdf", "png", "tsv")}
    assert len(file_names) == 27
    assert not [path for path in (project / "logs").rglob("*.log") if path.read_text()]


def test_changed_setting_reruns_only_the_rules_that_use_it(count_reruns):
    assert count_reruns() == {}
    assert set(count_reruns(alpha=0.01)) == REPORTING_RULES
    assert set(count_reruns(permutations=99)) == {"cit_decide_subject", *REPORTING_RULES}
    pooled_counts = dict.fromkeys([*REPORTING_RULES, "cit_collect_features"], 1)
    assert count_reruns(paper={"levels": 3}) == pooled_counts | {"cit_fit_paper": 3}


@pytest.mark.parametrize(
    ("file_name", "expected_counts"),
    [
        (f"{CHECKOUT}/scripts/faceflow/studies/cit/figures.py", {"cit_draw_figures": 1, "cit_score": 0}),
        (
            f"{CHECKOUT}/scripts/faceflow/models/svm.py",
            {"cit_fit_paper": 3, "cit_fit_faceflow": 0, "cit_decide_subject": 0},
        ),
        ("my data/c.tsv", {"cit_read_subject": 1, "cit_fit_faceflow": 1, "cit_fit_paper": 1, "cit_decide_subject": 1}),
    ],
)
def test_edited_file_reruns_only_the_jobs_that_depend_on_it(project, count_reruns, file_name, expected_counts):
    path = project / file_name
    original_content = path.read_bytes()
    # Blank lines and comments are not part of a source hash.
    path.write_bytes(original_content + (b"IS_EDITED = True\n" if path.suffix == ".py" else b"\n"))
    try:
        job_counts = count_reruns()
    finally:
        path.write_bytes(original_content)
    assert {rule_name: job_counts[rule_name] for rule_name in expected_counts} == expected_counts
    assert "cit_write_report" in job_counts
