"""Assign recordings to jobs: short videos and exports to stable batches, and long videos to segments."""

import zlib

from faceflow.analysis.plan import Batch, VideoSize
from faceflow.records import Record
from faceflow.tracking.segmentation import count_segments

MIN_BATCH_COUNT = 2
MAX_MEAN_BATCH_SIZE = 64  # recordings
EXPECTED_CORE_COUNT = 16
MIN_BATCH_SECONDS = 30  # of video; below this, starting another job costs more than it saves
DEFAULT_VIDEO_SECONDS = 3  # assumed for a file that was not opened
LONG_BATCH_PREFIX = "long-"


def batch_videos(records: list[Record], sizes: list[VideoSize], segment_seconds: float) -> dict[str, Batch]:
    """Return the batches of videos by name. A video of several segments is a batch of its own, `long-<id>`."""
    segment_counts = [count_segments(size.seconds, segment_seconds) for size in sizes]
    short_durations = [
        size.seconds or DEFAULT_VIDEO_SECONDS
        for size, segment_count in zip(sizes, segment_counts, strict=True)
        if segment_count == 1
    ]
    batch_count = choose_batch_count(len(short_durations), sum(short_durations))
    batches: dict[str, Batch] = {}
    for record, size, segment_count in zip(records, sizes, segment_counts, strict=True):
        if segment_count > 1:
            batches[LONG_BATCH_PREFIX + record["id"]] = Batch([record], [size], segment_count=segment_count)
        else:
            batch = batches.setdefault(f"batch-{assign_batch(record['id'], batch_count)}", Batch([], []))
            batch.records.append(record)
            batch.sizes.append(size)
    return batches


def batch_exports(records: list[Record]) -> dict[str, Batch]:
    """Return the batches of trackers' exports by name."""
    batch_count = choose_batch_count(len(records), total_seconds=0)
    batches: dict[str, Batch] = {}
    for record in records:
        batch = batches.setdefault(f"exports-{assign_batch(record['id'], batch_count)}", Batch([], [], is_export=True))
        batch.records.append(record)
        batch.sizes.append(VideoSize())
    return batches


def choose_batch_count(recording_count: int, total_seconds: float) -> int:
    """Return a power of two, so that the count seldom changes when recordings are added."""
    batch_count = MIN_BATCH_COUNT
    while recording_count > batch_count * MAX_MEAN_BATCH_SIZE:
        batch_count *= 2
    while batch_count < EXPECTED_CORE_COUNT and total_seconds > batch_count * MIN_BATCH_SECONDS:
        batch_count *= 2
    return batch_count


def assign_batch(recording_id: str, batch_count: int) -> str:
    """Return `<index>-of-<batch_count>`. It depends on the id alone, so adding a recording moves no other."""
    return f"{zlib.crc32(recording_id.encode()) % batch_count}-of-{batch_count}"
