"""Test what every study's declaration must satisfy."""

import subprocess
import sys

import pytest

from faceflow.config import read_default_config
from faceflow.studies.registry import STUDIES
from faceflow.workflow.source_hash import SCRIPTS_DIRECTORY

NUMERICAL_LIBRARIES = {"av", "cv2", "h5py", "matplotlib", "numpy", "pandas", "scipy", "sklearn", "torch"}


def test_declarations_import_no_numerical_library():
    code = "import sys, faceflow.studies.registry; print(*sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=SCRIPTS_DIRECTORY, capture_output=True, text=True, check=True
    )
    assert not NUMERICAL_LIBRARIES & set(run.stdout.split())


def test_every_config_section_belongs_to_a_study():
    assert set(read_default_config()) == {"seed", "gpus", *(study.name for study in STUDIES)}


@pytest.mark.parametrize("study", STUDIES, ids=lambda study: study.name)
def test_each_result_table_is_the_output_of_exactly_one_step(study):
    output_patterns = [pattern for step in study.steps for pattern in step.outputs.values()]
    assert len(set(output_patterns)) == len(output_patterns)
    if study.analysis:
        assert {f"{name}.tsv" for name in study.analysis.tables} <= set(output_patterns)
