"""Simulate short interviews, and analyse them with the default settings."""

from functools import cache
from pathlib import Path

from faceflow.config import load_section
from faceflow.simulation.cit import InterviewDesign, simulate_subject
from faceflow.simulation.cit_demo import format_export_csv
from faceflow.studies.cit.answers import assemble_subject
from faceflow.studies.cit.config import CitConfig
from faceflow.studies.cit.cross_validation import cross_validate_group
from faceflow.studies.cit.decision import compute_decision
from faceflow.studies.cit.features.time_series import FeatureLayout
from faceflow.studies.cit.methods import prepare_method_group
from faceflow.studies.cit.samples import list_recordings
from faceflow.studies.cit.subject_rows import group_rows_by_subject

ROOT = Path(__file__).parents[2]
CIT_DEFAULTS = load_section("cit", CitConfig).model_dump()
SHORT_DESIGN = InterviewDesign(questions=("name", "city", "month"), repeats=3, control_pool=1, break_seconds=5)


@cache
def simulate_interview(seed=0, design=SHORT_DESIGN, **reaction):
    """Return the track and the events of one subject. They are cached, so do not modify them."""
    return simulate_subject([99, seed], reaction, design)


def build_subject(track, events):
    """Return the SubjectData of a subject with one recording."""
    return assemble_subject({"recording": (track, events)})


def build_method_group(name, subject, **settings):
    """Return the method group `name` for `subject`, with `settings` over the defaults."""
    return prepare_method_group(name, subject, CIT_DEFAULTS.get(name, {}) | {"seed": 0} | settings)


def compute_accuracy(subject, method, split="question_out all"):
    """Return the held-out accuracy of `method`. `split` is a protocol and a subset."""
    scores = cross_validate_group(subject, build_method_group(method, subject)).scores[f"{method} {split}"]
    is_tested = subject.folds[tuple(split.split())].test_fold >= 0
    return ((scores > 0) == subject.answers.critical[is_tested]).mean()


def decide_subject(subject, permutations=199):
    """Return the decision of the permutation test on `subject`."""
    layout = FeatureLayout(subject.channels, CIT_DEFAULTS["faceflow"]["window_seconds"])
    return compute_decision(layout, build_method_group("faceflow", subject).features, subject.answers, permutations, 0)


def write_interview(directory, name, track, events):
    """Write the export `<name>.csv` and the event log `<name>.tsv`."""
    (directory / f"{name}.csv").write_text(format_export_csv(track))
    events.to_csv(directory / f"{name}.tsv", sep="\t", index=False)


def group_recordings_by_subject(sheet_path):
    """Return the `rows` argument of `read_subject` for each subject of the sheet, by safe name."""
    return group_rows_by_subject(row for row in list_recordings(sheet_path) if "problem" not in row)
