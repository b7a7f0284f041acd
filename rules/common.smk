# The validated config, and the input and params functions of the shared rules.
# The wildcard `study` is a study's name or, for its recordings to predict, `<name>/new`.

import json
import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(workflow.basedir).resolve() / "scripts"))

from faceflow.analysis.plan import FLOW_STAGE, TRACKS_STAGE
from faceflow.analysis.step import Cost
from faceflow.tracking.version import FLOW_VERSION
from faceflow.pruning.notice import print_prune_notice
from faceflow.storage import format_json
from faceflow.studies.registry import STUDIES
from faceflow.workflow import resources as costs
from faceflow.workflow.extras import require_extra
from faceflow.workflow.fingerprints import compute_file_fingerprint
from faceflow.workflow.input_files import FACE_MODEL_PATH, compute_unlisted_fingerprints, list_input_files
from faceflow.workflow.recorded_settings import select_recorded_settings
from faceflow.workflow.recording_cache import BATCH_NAME_PATTERN
from faceflow.workflow.resources import get_resources
from faceflow.workflow.session import WorkflowSession, exit_on_input_error
from faceflow.workflow.source_hash import compute_source_hash
from faceflow.workflow.sources import uses_demo

SESSION = WorkflowSession(workflow, STUDIES, config)
WORKFLOW_CONFIG = SESSION.config
REPORT_TEMPLATES = ("faceflow/report/base.html.j2", "faceflow/report/page.html.j2")
MAX_FLOW_THREADS = 8
get_plan = SESSION.get_plan

config.update(WORKFLOW_CONFIG.to_dict())
shell.prefix(SESSION.build_shell_prefix())


wildcard_constraints:
    study="[a-z][a-z0-9_]*(?:/new)?",
    batch=BATCH_NAME_PATTERN,


def bind_plan(function, is_new=False):
    """Return a function of the wildcards that calls `function` with the plan of `wildcards.study`.

    With `is_new`, it passes the plan of that study's recordings to predict.
    """

    def call_with_plan(wildcards):
        with exit_on_input_error():
            return function(get_plan(f"{wildcards.study}/new" if is_new else wildcards.study))

    return call_with_plan


def bind_settings(get_settings, is_new=False):
    """Return a params function for `get_settings`, which takes a plan. Its result has JSON types and sorted keys."""
    return bind_plan(lambda plan: json.loads(format_json(get_settings(plan))), is_new)


def bind_source_hash(*entries):
    """Return a params function for the source hash of `entries`, so that only the rules in the DAG compute theirs."""
    return lambda wildcards: compute_source_hash(*entries)


def get_batch(wildcards):
    return get_plan(wildcards.study).batches[wildcards.batch]


def get_batch_records(wildcards):
    return get_batch(wildcards).records


def get_long_video_record(wildcards):
    (record,) = get_batch_records(wildcards)
    return record


def get_tracking_settings(wildcards):
    return get_plan(wildcards.study).tracking_settings


def get_face_model(wildcards):
    """Return the model as an ancient input: its fingerprint is in the settings, so a new copy reruns nothing."""
    return [ancient(FACE_MODEL_PATH)] if get_tracking_settings(wildcards)["tracker"] == "mesh" else []


def get_face_model_fingerprint(wildcards):
    model_path = WORKFLOW_CONFIG.faces.model
    return compute_file_fingerprint(str(Path(model_path).expanduser())) if model_path else ""


def get_simulated_recordings(wildcards):
    """Return the outputs of the simulation that contain a demo batch's recordings."""
    plan = get_plan(wildcards.study)
    if not plan.is_demo:
        return []
    recording_names = {record["name"] for record in get_batch_records(wildcards)}
    return sorted({row["source"] for row in plan.rows if row["id"] in recording_names})


def get_simulation_rows(wildcards):
    source_path = f"results/{wildcards.study}/demo/{wildcards.name}"
    return json.loads(format_json([row for row in get_plan(wildcards.study).rows if row["source"] == source_path]))


def get_segments(wildcards):
    directory = f"results/{wildcards.study}/work/segments/{wildcards.batch}"
    return [f"{directory}/{index}.h5" for index in range(get_batch(wildcards).segment_count)]


def get_extractor(wildcards):
    return get_plan(wildcards.study).study.get_extractor(wildcards.extractor)


def get_extractor_input(wildcards):
    """Return the manifest of the batch's last stage before feature extraction. Exports have none."""
    if get_batch(wildcards).is_export:
        return []
    plan = get_plan(wildcards.study)
    stage = FLOW_STAGE if plan.flow_settings and get_extractor(wildcards).uses_flow else TRACKS_STAGE
    return [plan.get_manifest_path(stage, wildcards.batch)]


def get_extractor_settings(wildcards):
    return bind_settings(get_extractor(wildcards).get_settings)(wildcards)


@exit_on_input_error()
def estimate_extraction_cost(wildcards):
    return costs.estimate_extraction_cost(get_plan(wildcards.study), get_extractor(wildcards), get_batch(wildcards))


def get_study_pattern(study, includes_new=False):
    """Return the constraint of the wildcard `study` for one study's rule."""
    return f"{study.name}(?:/new)?" if includes_new and study.supports_prediction else study.name


def get_step_rule_name(study, step):
    """Return `<study>_<step>`, with the suffix `_step` where a target has that name."""
    rule_name = f"{study.name}_{step.name}"
    return f"{rule_name}_step" if any(target.name == rule_name for target in study.targets) else rule_name


def get_step_outputs(step):
    return {name: f"results/{{study}}/{pattern}" for name, pattern in step.outputs.items()}


def get_step_log(step):
    return str(Path("logs/{study}", step.name, *(f"{{{name}}}" for name in step.wildcard_names))) + ".log"


def get_step_inputs(step, plan):
    """Return the step's named inputs, or stop before any job starts if it needs torch and that is not installed."""
    if step.uses_torch and not SESSION.snakemake.uses_conda:
        require_extra("deep", "torch==2.13.0", "the paper's method", f"set {plan.study.name}.run_paper: false")
    return {name: list(paths) for name, paths in step.get_inputs(plan).items()}


def get_report_inputs(plan):
    """Return the named inputs of the figures and the page."""
    inputs = {name: list(paths) for name, paths in plan.study.report.get_inputs(plan).items()}
    analysis = plan.study.analysis
    if analysis:
        inputs["tables"] = plan.get_paths(*(f"{name}.tsv" for name in analysis.tables))
        inputs["fits"] = analysis.get_fit_paths(plan)
    return inputs


def get_cohort_files(plan):
    """Return the files that are rewritten whenever one of the study's inputs changes."""
    analysis = plan.study.analysis
    return plan.get_paths(analysis.cohort_file) if analysis else plan.get_manifest_paths(TRACKS_STAGE)


def get_bundled_results(plan):
    """Return the results that a bundle is packed from."""
    table_names = (f"{name}.tsv" for name in plan.study.bundle_policy.tables)
    return plan.get_paths("report.html", "features.h5", *table_names)


def bind_target(study, target):
    """Return the input function of a target."""
    return exit_on_input_error()(
        lambda wildcards: list(target.list_files(partial(get_plan, study.name), WORKFLOW_CONFIG))
    )


def list_runnable_studies():
    """Return the studies that have a demo or whose recordings are configured."""
    return [study for study in STUDIES if study.demo or not uses_demo(config[study.name])]


def get_all_results(wildcards):
    with exit_on_input_error():
        return [path for study in list_runnable_studies() for path in study.list_results(get_plan(study.name))]


def print_notices():
    """Print what needs the user's attention, after Snakemake's last message."""
    SESSION.print_recording_errors()
    print_prune_notice(SESSION.plans.values())
