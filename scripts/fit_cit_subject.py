"""Cross-validate method groups on one subject's folds."""

from pathlib import Path
from typing import Any

from faceflow.studies.cit.subject import load_subject
from faceflow.studies.cit.training import extract_group_features, fit_method_group
from faceflow.workflow.script import run_script


def main(snakemake: Any) -> None:
    subject = load_subject(Path(snakemake.input.subject))
    directory = Path(snakemake.params.directory)
    for group_name, settings in snakemake.params.settings.items():
        features = extract_group_features(group_name, subject, settings)
        fit_method_group(group_name, subject, features, settings, directory, snakemake.wildcards.subject)


if __name__ == "__main__":
    run_script(main)
