"""Run tracking through the recording cache, which shares its outputs between studies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from faceflow.analysis.plan import TRACKS_STAGE
from faceflow.records import Record
from faceflow.storage import hash_values
from faceflow.tracking.context import TrackingContext
from faceflow.tracking.segment_files import write_indexed_segment
from faceflow.tracking.segment_merge import merge_segments, track_recording
from faceflow.workflow.fingerprints import UNREADABLE_FINGERPRINT
from faceflow.workflow.recording_cache import Stage
from faceflow.workflow.shared_outputs import SharedOutputs, copy_or_compute

CONTENT_FIELDS = ("stamp", "face", "fps", "simulated")  # of a record: all that its track depends on


def track_batch(study_directory: Path, records: list[Record], context: TrackingContext, manifest_path: Path) -> None:
    """Track each short video of `records` that is not cached."""
    track = partial(track_recording, study_directory, context=context)
    _build_stage(study_directory, context, 1, track).run_batch(records, manifest_path)


@dataclass(frozen=True)
class LongVideo:
    """A video that is tracked in several jobs. If its track is cached, its segment files are empty placeholders."""

    study_directory: Path
    record: Record
    context: TrackingContext
    index_path: Path
    segment_count: int

    def track_segment(self, segment_index: int, segment_path: Path) -> None:
        """Write one segment, or copy it from another study that is tracking the same video."""
        stage = _build_stage(self.study_directory, self.context, self.segment_count, lambda record: {})
        if stage.is_cached(self.record):
            segment_path.write_bytes(b"")
            return
        track_outputs = _get_track_outputs(self.study_directory, self.context, self.segment_count, self.record)
        outputs = SharedOutputs([hash_values(track_outputs.content_keys[0], segment_index)], {"segment": segment_path})
        copy_or_compute(self.study_directory, outputs, partial(self._write_segment, segment_index, segment_path))

    def merge_segments(self, segment_paths: list[Path], manifest_path: Path) -> None:
        """Write the video's table, track and crops from `segment_paths`, unless they are cached."""

        def merge(record: Record) -> dict[str, Any]:
            for segment_index, segment_path in enumerate(segment_paths):
                if segment_path.stat().st_size == 0:  # the cached track was deleted after the segment's job
                    self._write_segment(segment_index, segment_path)
            return merge_segments(self.study_directory, record, self.context, self.index_path, segment_paths)

        stage = _build_stage(self.study_directory, self.context, self.segment_count, merge)
        stage.run_batch([self.record], manifest_path)

    def _write_segment(self, segment_index: int, segment_path: Path) -> dict[str, Any]:
        write_indexed_segment(
            segment_path, self.record, self.context, self.index_path, segment_index, self.segment_count
        )
        return {}


def _build_stage(
    study_directory: Path, context: TrackingContext, segment_count: int, track: Callable[[Record], dict[str, Any]]
) -> Stage:
    get_outputs = partial(_get_track_outputs, study_directory, context, segment_count)
    return Stage(study_directory, TRACKS_STAGE, [context.settings, segment_count], track, get_outputs)


def _get_track_outputs(
    study_directory: Path, context: TrackingContext, segment_count: int, record: Record
) -> SharedOutputs:
    """Return a video's output paths and content keys. A track with crops also serves a study that needs none."""
    content = [segment_count, *(record[name] for name in CONTENT_FIELDS)]
    if record["stamp"] == UNREADABLE_FINGERPRINT:  # it identifies no content, yet a directory's frames may be readable
        content.append(record["path"])
    content_keys = [hash_values(content, context.settings | {"crops": None})]
    paths = {
        "table": study_directory / "tables" / f"{record['id']}.csv",
        "tracks": study_directory / "tracks" / f"{record['id']}.h5",
    }
    if context.settings["crops"]:
        content_keys.insert(0, hash_values(content, context.settings))
        paths["crops"] = study_directory / "crops" / f"{record['id']}.h5"
    return SharedOutputs(content_keys, paths)
