"""The lock file and the conda environments agree with pyproject.toml."""

import re
import tomllib
from itertools import chain

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from faceflow.paths import WORKFLOW_DIRECTORY

PROJECT = tomllib.loads((WORKFLOW_DIRECTORY / "pyproject.toml").read_text())["project"]
# Only the process that runs Snakemake needs these, and no job.
SCHEDULER_PACKAGES = ("snakemake", "pygments")


def test_lock_file_satisfies_pyproject():
    pins = re.findall(r"^([\w-]+)==(\S+)", (WORKFLOW_DIRECTORY / "requirements.txt").read_text(), re.MULTILINE)
    for requirement in map(Requirement, chain(PROJECT["dependencies"], *PROJECT["optional-dependencies"].values())):
        versions = [version for name, version in pins if name == canonicalize_name(requirement.name)]
        assert versions, requirement
        assert all(version in requirement.specifier for version in versions), requirement


@pytest.mark.parametrize(
    ("environment_name", "extra_requirements"), [("core", []), ("deep", PROJECT["optional-dependencies"]["deep"])]
)
def test_conda_environment_pins_what_pyproject_allows(environment_name, extra_requirements):
    environment = yaml.safe_load((WORKFLOW_DIRECTORY / "envs" / f"{environment_name}.yaml").read_text())
    *conda_lines, pip_section = environment["dependencies"]
    pins = {}
    for line in [*conda_lines, *pip_section["pip"]]:
        if line != "pip":
            conda_name, version = line.split(" ==")
            pins[canonicalize_name(conda_name.removesuffix("-base").replace("pytorch", "torch"))] = version
    requirement_lines = [*PROJECT["dependencies"], *extra_requirements, f"python{PROJECT['requires-python']}"]
    specifiers = {
        canonicalize_name(requirement.name): requirement.specifier
        for requirement in map(Requirement, requirement_lines)
        if requirement.name not in SCHEDULER_PACKAGES
    }
    assert environment["channels"] == ["conda-forge"]
    assert set(pins) == set(specifiers)
    assert [name for name, version in pins.items() if version not in specifiers[name]] == []
