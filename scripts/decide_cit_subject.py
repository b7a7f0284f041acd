"""Test whether one subject's face reacted, and map which channels did and when."""

from pathlib import Path
from typing import Any

from faceflow.studies.cit.fits import load_features
from faceflow.studies.cit.inference import compute_inference, save_inference
from faceflow.studies.cit.subject import load_subject
from faceflow.workflow.script import run_script


def main(snakemake: Any) -> None:
    subject = load_subject(Path(snakemake.input.subject), load_frames=False)
    features = load_features(Path(snakemake.input.fit))
    inference = compute_inference(subject, features.values, snakemake.params.settings)
    save_inference(Path(snakemake.output.inference), inference)


if __name__ == "__main__":
    run_script(main)
