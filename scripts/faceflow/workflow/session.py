"""Hold the state of one Snakemake run: its config, the studies' plans, and what happens at its start and end."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from faceflow.analysis.plan import TRACKS_STAGE, StudyPlan
from faceflow.analysis.study import Study
from faceflow.config import check_config_files, load_config
from faceflow.errors import InputError, escape_undecodable
from faceflow.records import Record, list_record_errors, read_records
from faceflow.workflow.demo_guard import check_no_real_predictions, check_no_real_results
from faceflow.workflow.locking import lock_results
from faceflow.workflow.plan import plan_study
from faceflow.workflow.recording_cache import delete_obsolete_manifests, find_incomplete_manifests, invalidate_records
from faceflow.workflow.snakemake_compat import ScheduledJob, SnakemakeWorkflow
from faceflow.workflow.source_hash import SCRIPTS_DIRECTORY
from faceflow.workflow.sources import uses_demo

MAX_PRINTED_RECORDINGS = 20
SEGMENT_STAGES = ("index", "segments")  # the parts of tracking a long video


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """End the run with only the messages of an InputError, where Snakemake would add a traceback."""
    try:
        yield
    except InputError as error:
        print(error.format_summary(), file=sys.stderr, flush=True)
        sys.exit(1)


class WorkflowSession:
    """One run of the Snakefile. A study is planned when the first of its files is requested."""

    def __init__(self, workflow: Any, studies: Sequence[Study[Any]], config_overrides: dict[str, Any]) -> None:
        self.snakemake = SnakemakeWorkflow(workflow)
        self.studies = {study.name: study for study in studies}
        self.plans: dict[str, StudyPlan[Any]] = {}
        self._incomplete_manifests: list[Path] = []
        with exit_on_input_error():
            check_config_files(self.snakemake.config_paths)
            self.config = load_config({study.name: study.config_model for study in studies}, config_overrides)

    def get_plan(self, name: str) -> StudyPlan[Any]:
        """Return the plan of the study `name`, or for `<study>/new` the plan of its recordings to predict."""
        if name in self.plans:
            return self.plans[name]
        with exit_on_input_error():
            plan = plan_study(self.studies[name.removesuffix("/new")], self.config, is_new=name.endswith("/new"))
            if self.snakemake.is_main_process:
                if plan.is_demo:
                    check_no_real_results(plan.source)
                if plan.is_new and not plan.settings["model"] and uses_demo(plan.settings):
                    check_no_real_predictions(plan.study.name)
                # These are deleted only when jobs start, so that a dry run changes nothing.
                for manifest_path in find_incomplete_manifests(Path(plan.directory)):
                    self.snakemake.mark_as_missing(manifest_path)
                    self._incomplete_manifests.append(manifest_path)
        self.plans[name] = plan
        return plan

    def build_shell_prefix(self) -> str:
        """Return the shell commands that set every job's environment variables."""
        variables = {
            "PYTHONPATH": shlex.quote(str(SCRIPTS_DIRECTORY)),
            # A job with several threads distributes the work itself, so that the core count changes no result.
            "OMP_NUM_THREADS": 1,
            "OPENBLAS_NUM_THREADS": 1,
            "OPENCV_FOR_THREADS_NUM": 1,
            # Without these, glibc returns each large array to the system and pays for its pages again.
            "MALLOC_MMAP_THRESHOLD_": 32 * 2**20,
            "MALLOC_TRIM_THRESHOLD_": 512 * 2**20,
        }
        if not self.config.gpus:
            variables["CUDA_VISIBLE_DEVICES"] = "''"  # a job uses no GPU that it has not declared
        assignments = " ".join(f"{name}={value}" for name, value in variables.items())
        return f"set -euo pipefail; export {assignments}; "

    def prepare_results(self) -> None:
        """Lock the results, and invalidate the cache entries that this run must not reuse. Call before any job."""
        jobs = self.snakemake.list_scheduled_jobs()
        with exit_on_input_error():
            lock_results(path for job in jobs for path in job.output_paths)
        for manifest_path in self._incomplete_manifests:
            manifest_path.unlink(missing_ok=True)
        for plan in self.plans.values():
            delete_obsolete_manifests(Path(plan.directory), plan.batches)
        for job in jobs:
            if job.is_forced and "batch" in job.wildcards:
                self._invalidate_batch(job)
        self.snakemake.disable_local_rate_limit()

    def print_recording_errors(self) -> None:
        """Print the recordings that were excluded, and then those with warnings."""
        records = [record for plan in self.plans.values() for record in _read_final_records(plan)]
        records.sort(key=lambda record: not record.get("problem"))
        lines = [f"  - {record['path']}: {'; '.join(list_record_errors(record))}" for record in records]
        lines = list(dict.fromkeys(lines))
        if not lines:
            return
        print("faceflow has errors or warnings for these recordings:", file=sys.stderr)
        for line in lines[:MAX_PRINTED_RECORDINGS]:
            print(escape_undecodable(line), file=sys.stderr)
        if len(lines) > MAX_PRINTED_RECORDINGS:
            print(f"  - and {len(lines) - MAX_PRINTED_RECORDINGS} more, named in the results", file=sys.stderr)

    def _invalidate_batch(self, job: ScheduledJob) -> None:
        """Delete the records of a forced job's batch, which would otherwise skip every recording as current."""
        plan = self.get_plan(job.wildcards["study"])
        stage_name = Path(job.output_paths[0]).relative_to(Path(plan.directory, "work")).parts[0]
        if stage_name in SEGMENT_STAGES:
            stage_name = TRACKS_STAGE
        recording_ids = [record["id"] for record in plan.batches[job.wildcards["batch"]].records]
        flow_independent_stages = [
            extractor.name for extractor in plan.study.feature_extractors if not extractor.uses_flow
        ]
        invalidate_records(Path(plan.directory), stage_name, recording_ids, flow_independent_stages)


def _read_final_records(plan: StudyPlan[Any]) -> list[Record]:
    """Return the records with an error or a warning, from the last stages that have run on each batch."""
    records = []
    for batch_name in plan.batches:
        manifest_paths = [Path(plan.get_manifest_path(stage, batch_name)) for stage in plan.extractor_names]
        if not any(map(Path.exists, manifest_paths)):
            manifest_paths = [Path(plan.get_manifest_path(TRACKS_STAGE, batch_name))]
        records += read_records(*filter(Path.exists, manifest_paths))
    return [record for record in records if list_record_errors(record)]
