"""Test what a run plans, and what it refuses before any job starts."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from faceflow.studies.registry import STUDIES, get_study
from faceflow.workflow.session import WorkflowSession


@pytest.fixture(autouse=True)
def project_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create_session(**config_overrides):
    return WorkflowSession(SimpleNamespace(configfiles=[], is_main_process=True), STUDIES, config_overrides)


def test_demo_model_is_refused_if_real_predictions_exist(capsys):
    path = Path("results/pain/new_predictions.tsv")
    path.parent.mkdir(parents=True)
    path.write_text("id\tpredicted\n")
    create_session().get_plan("pain")
    with pytest.raises(SystemExit):
        create_session().get_plan("pain/new")
    assert "would overwrite it" in capsys.readouterr().err


def test_prediction_step_takes_plan_of_new_recordings():
    step = get_study("pain").get_step("predict")
    assert step.uses_prediction_plan
    plan = create_session().get_plan("pain/new")
    predictor_path = "results/pain/models/predictor.safetensors"
    assert step.get_inputs(plan) == {"features": ["results/pain/new/features.h5"], "predictor": [predictor_path]}
    assert step.get_settings(plan) == {"model": predictor_path}


@pytest.mark.parametrize(("plan_name", "setting"), [("spotting", "samples"), ("deepfake/new", "predict")])
def test_directory_of_exports_is_refused_where_flow_is_required(capsys, plan_name, setting):
    Path("exports").mkdir()
    Path("exports/ann.csv").write_text("time,AU01\n0,0\n")
    session = create_session(**{plan_name.removesuffix("/new"): {setting: "exports"}})
    with pytest.raises(SystemExit):
        session.get_plan(plan_name)
    assert "ann.csv: the recording must be a video" in capsys.readouterr().err


@pytest.mark.parametrize("study_name", ["emotion", "pain", "deepfake", "spotting", "ados"])
def test_bundle_manifest_has_every_step(study_name):
    plan = create_session().get_plan(study_name)
    step_settings = plan.study.bundle_policy.get_step_settings(plan)
    assert set(step_settings) == {"faceflow", "paper", "baselines", "score", "figures", "report"}
