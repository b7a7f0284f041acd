"""Access to the declared parts of predictive studies, and execution of their steps without Snakemake."""

from faceflow.analysis.predictive import get_predictive_analysis
from faceflow.analysis.step import Job
from faceflow.analysis.study import SampleSource
from faceflow.studies.registry import get_study
from pain_cohort import build_dataset
from support.cohorts import build_emotion_clips, simulate_emotion_table, simulate_pain_cohort

PREDICTIVE_STUDIES = ("emotion", "pain")


def get_analysis(study_name):
    return get_predictive_analysis(get_study(study_name))


def simulate_clips(study_name, seed=0):
    """Return a small simulated dataset of one of PREDICTIVE_STUDIES."""
    if study_name == "emotion":
        return build_emotion_clips(simulate_emotion_table(seed))
    return build_dataset(*simulate_pain_cohort(seed))


def list_study_recordings(study, samples_path, layout="", is_new=False):
    """Return the rows that `study` lists for the sample sheet or dataset at `samples_path`."""
    source = SampleSource(
        directory=f"results/{study.name}",
        setting=f"{study.name}.{'predict' if is_new else 'samples'}",
        samples=str(samples_path),
        layout=layout,
        demo={},
        keep_columns=[],
        is_demo=False,
        is_new=is_new,
        is_table=False,
    )
    return study.list_recordings(source)


def run_predictive_steps(study, directory, settings):
    """Run the steps from `directory`/features.h5 to the result tables, and return the job of the figures and page."""
    method_groups = get_predictive_analysis(study).method_groups
    settings = settings | {"samples": "samples.csv"}
    inputs = {
        "features": [directory / "features.h5"],
        "folds": [directory / "folds.tsv"],
        "fits": [directory / group.outputs["fit"] for group in method_groups],
    }
    for step_name in ("assign_folds", *(f"fit_{group.name}" for group in method_groups), "score"):
        step = study.get_step(step_name)
        outputs = {name: directory / path for name, path in step.outputs.items()}
        step.run(Job(study, directory, settings, inputs, outputs))
    return Job(study, directory, settings, inputs, {"figures": directory / "figures"})
