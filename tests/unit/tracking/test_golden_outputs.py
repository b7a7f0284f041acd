"""Cached recordings are reused while the versions are unchanged, so output must not change without a new version."""

import pytest

from faceflow.flow import flow_file
from faceflow.tracking import crop_stabilization, mesh
from support.golden_outputs import CASES, find_differences, load_golden_outputs


def compare_with_golden_outputs(request, case_name, directory):
    if case_name == "mesh":
        request.getfixturevalue("shared")  # skips without the real clip and model
    _, expected_outputs = load_golden_outputs(case_name)
    return find_differences(CASES[case_name].compute_outputs(directory), expected_outputs)


@pytest.mark.parametrize("case_name", CASES)
def test_output_matches_the_golden_output_of_its_version(request, tmp_path, case_name):
    differences = compare_with_golden_outputs(request, case_name, tmp_path)
    recorded_version, _ = load_golden_outputs(case_name)
    assert CASES[case_name].get_version() == recorded_version, "record the new version: see support/golden_outputs.py"
    assert not differences, "if the change is intended, increment the measure's version or one in tracking/version.py"


@pytest.mark.parametrize(
    ("case_name", "target", "attribute", "value"),
    [
        ("mesh", mesh, "JITTER_SCALE", 0.006),
        ("mesh", mesh, "LANDMARK_WINDOW_SCALE", 1.52),
        ("mesh", mesh.MeshModel, "interpolation_tolerance", 0.5),
        ("haar", crop_stabilization, "MAX_DRIFT", 0.02),
        ("flow", flow_file, "FLOW_STEPS_PER_PIXEL", 32),
    ],
)
def test_tolerances_detect_a_changed_constant(request, tmp_path, monkeypatch, case_name, target, attribute, value):
    monkeypatch.setattr(target, attribute, value)
    assert compare_with_golden_outputs(request, case_name, tmp_path)
