"""Export of each recording's spotted and annotated events to ELAN."""

from pathlib import Path

import pandas as pd

from faceflow.analysis.step import Job
from faceflow.datasets.casme2 import find_source_video
from faceflow.io.elan_writer import write_elan_file
from faceflow.records import read_records_by_stage
from faceflow.storage import format_json, write_text
from faceflow.studies.spotting.results import SpottingResults


def export_elan_files(job: Job) -> None:
    """Write elan/<id>.eaf for each recording, and a manifest that lists them.

    The files are not outputs of the step, because Snakemake would delete a coder's edits with them.
    """
    results = SpottingResults.from_job(job)
    records = read_records_by_stage(job.inputs["manifests"])["movements"]
    events = pd.concat([results.events, results.annotations.assign(method="annotated")])
    output_paths = []
    for recording_id in results.recordings["id"]:
        record = records[recording_id]
        output_path = job.directory / "elan" / f"{record['id']}.eaf"
        video_path = find_source_video(Path(record["path"]))
        write_elan_file(output_path, events[events["id"] == recording_id], video_path, results.simulated)
        output_paths.append(str(output_path))
    write_text(job.outputs["manifest"], format_json([{"made": output_paths}]))
