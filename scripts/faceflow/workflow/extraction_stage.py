"""Run a study's feature extractor through the recording cache."""

from typing import Any

from faceflow.analysis.step import Job
from faceflow.analysis.study import FeatureExtractor
from faceflow.records import Record
from faceflow.workflow.recording_cache import Stage


def build_extraction_stage(job: Job, extractor: FeatureExtractor[Any]) -> Stage:
    """Return the stage that applies `extractor` with the settings of `job`."""

    def extract_features(record: Record) -> dict[str, Any]:
        output_path = job.directory / extractor.output_pattern.format(name=extractor.name, id=record["id"])
        return extractor.extract(output_path, record, job.settings)

    return Stage(job.directory, extractor.name, [job.source_hash, job.settings], extract_features)
