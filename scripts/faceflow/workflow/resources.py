"""Estimate the memory and time of jobs. benchmarks/rule_costs.py compares the requests with what the jobs use."""

from collections.abc import Callable
from math import ceil
from pathlib import Path
from typing import Any

from faceflow.analysis.plan import Batch, StudyPlan
from faceflow.analysis.step import Cost
from faceflow.analysis.study import FeatureExtractor

SNAKEMAKE_COST = Cost(megabytes=400, seconds=60)  # on a cluster, each job starts Snakemake twice
MEMORY_MARGIN = 1.5
TIME_MARGIN = 3
MAX_FIRST_ATTEMPT_SECONDS = 12 * 3600  # a network that needs longer resumes from its last epoch
FLOW_SECONDS = {"dis": 0.001, "farneback": 0.004, "tvl1": 0.35, "liteflownet": 0.2}  # for one field of FLOW_PIXELS
FLOW_PIXELS = 128**2
LITEFLOWNET_MEGABYTES = 800


def get_resources(estimate_cost: Callable[[Any], Cost]) -> dict[str, Callable[..., int]]:
    """Return `mem_mb` and `runtime` callables from a function of the wildcards; both double on each retry."""

    def get_megabytes(wildcards: Any, attempt: int) -> int:
        megabytes = MEMORY_MARGIN * estimate_cost(wildcards).megabytes + SNAKEMAKE_COST.megabytes
        return ceil(2 ** (attempt - 1) * megabytes)

    def get_minutes(wildcards: Any, attempt: int) -> int:
        seconds = TIME_MARGIN * estimate_cost(wildcards).seconds + SNAKEMAKE_COST.seconds
        return ceil(2 ** (attempt - 1) * min(seconds, MAX_FIRST_ATTEMPT_SECONDS) / 60)

    return {"mem_mb": get_megabytes, "runtime": get_minutes}


def estimate_tracking_cost(batch: Batch) -> Cost:
    """Return the cost of tracking a batch of short videos, or one segment of a long one."""
    return Cost(350, 3 + 0.005 * batch.weighted_frame_count / batch.segment_count)


def estimate_indexing_cost(batch: Batch) -> Cost:
    """Return the cost of reading a long video's timestamps."""
    return Cost(250 + 2e-4 * batch.frame_count, 10 + 1e-4 * batch.weighted_frame_count)


def estimate_merging_cost(batch: Batch) -> Cost:
    """Return the cost of merging a long video's segments."""
    return Cost(350 + 2e-4 * batch.frame_count, 3 + 0.001 * batch.weighted_frame_count)


def estimate_flow_cost(plan: StudyPlan[Any], batch: Batch) -> Cost:
    """Return the cost of a batch's stored flow."""
    assert plan.flow_settings is not None
    method = plan.flow_settings["method"]
    crops = plan.tracking_settings["crops"]
    flow_load = max(1, crops["width"] * crops["height"] / FLOW_PIXELS)
    network_megabytes = LITEFLOWNET_MEGABYTES if method == "liteflownet" else 0
    return Cost(200 + network_megabytes, 2 + batch.frame_count * FLOW_SECONDS[method] * flow_load)


def estimate_extraction_cost(plan: StudyPlan[Any], extractor: FeatureExtractor[Any], batch: Batch) -> Cost:
    """Return the cost of extracting a batch's features. The job holds one complete export in memory at a time."""
    settings = extractor.get_settings(plan)
    flow_method = settings.get("flow", "dis")
    seconds_per_frame = extractor.seconds_per_frame + extractor.estimate_flow_load(settings) * FLOW_SECONDS[flow_method]
    seconds = 3 + seconds_per_frame * batch.frame_count
    if "flow" in settings:  # it may decode the video again
        seconds += 0.001 * batch.weighted_frame_count

    megabytes = 300.0
    if flow_method == "liteflownet":
        megabytes += LITEFLOWNET_MEGABYTES
    if batch.is_export:
        paths = [Path(record["path"]) for record in batch.records]
        megabytes += 2.5 * max((path.stat().st_size for path in paths if path.is_file()), default=0) / 1e6
    return Cost(megabytes, seconds)


def estimate_hashing_cost(plan: StudyPlan[Any]) -> Cost:
    """Return the cost of hashing all videos at 200 MB/s, at 0.1 bytes for each pixel, which few cameras exceed."""
    sizes = (size for batch in plan.batches.values() for size in batch.sizes)
    megabytes = sum(1 + 1e-7 * size.seconds * size.fps * size.pixel_count for size in sizes)
    return Cost(250, 5 + megabytes / 200)


def estimate_bundle_cost(plan: StudyPlan[Any]) -> Cost:
    """Return the cost of a bundle, which reads about as much as the figures do."""
    report_cost = plan.study.report.estimate_cost(plan)
    return Cost(100 + report_cost.megabytes, 10 + 2 * report_cost.seconds)
