"""Read the duration and resolution of recordings without decoding them."""

from pathlib import Path

from faceflow.analysis.plan import VideoSize
from faceflow.errors import InputError
from faceflow.records import Record
from faceflow.storage import format_json, read_json_cache, write_text
from faceflow.tracking.segmentation import should_probe_duration

SIZE_CACHE_PATH = Path(".snakemake/faceflow/extents.json")


def read_video_sizes(records: list[Record]) -> list[VideoSize]:
    """Return the size of each recording. Opening files is slow, so sizes are cached and small files are not opened."""
    cached_sizes = read_json_cache(SIZE_CACHE_PATH)
    initial_count = len(cached_sizes)
    sizes = []
    for record in records:
        key = f"{record['stamp']} {record['fps']}"
        if key not in cached_sizes and should_probe_duration(Path(record["path"])):
            cached_sizes[key] = _read_video_size(record)
        sizes.append(VideoSize(*cached_sizes.get(key, ())))
    if len(cached_sizes) > initial_count:
        write_text(SIZE_CACHE_PATH, format_json(cached_sizes))
    return sizes


def _read_video_size(record: Record) -> VideoSize:
    from faceflow.io.recording_reader import open_recording  # slow to import, and seldom needed

    try:
        return VideoSize(*open_recording(record).read_extent())
    except InputError:
        return VideoSize()  # the tracking job reports the error
