"""Write a recording's table, track file and crop file from its segment files."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import numpy as np

from faceflow import storage
from faceflow.geometry import create_roi, scale_roi, to_frame_coordinates, to_roi_coordinates
from faceflow.io.frame import Frame
from faceflow.io.recording_reader import Recording, open_recording
from faceflow.io.timeline import Timeline
from faceflow.tracking.context import TrackingContext
from faceflow.tracking.crop_stabilization import PATCH_SIZE, estimate_rigid_motion
from faceflow.tracking.identity import Detections
from faceflow.tracking.merger import SegmentMerger
from faceflow.tracking.schema import build_crop_schema, build_track_schema, create_datasets
from faceflow.tracking.segment_files import check_segment_errors, load_index, load_segment_summary, write_segment
from faceflow.tracking.segments import Segment
from faceflow.tracking.table import write_face_table

BOUNDARY_BLEND_FRAMES = 30  # over which the crops after a segment boundary converge to their stabilized ROI
_IDENTITY_ROI = np.array([0, 1])


def track_recording(output_directory: Path, recording: Recording, context: TrackingContext) -> dict[str, Any]:
    """Track `recording` as one segment. The files and the return value are those of `merge_segments`."""
    timeline = open_recording(recording).read_timeline()
    work_directory = output_directory / "work"
    work_directory.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=work_directory) as temporary_directory:
        segment_path = Path(temporary_directory, "segment.h5")
        write_segment(segment_path, recording, context, Segment(timeline, 0, 1, Detections()))
        return _write_merged_files(output_directory, recording, context, timeline, [segment_path])


def merge_segments(
    output_directory: Path, recording: Recording, context: TrackingContext, index_path: Path, segment_paths: list[Path]
) -> dict[str, Any]:
    """Write `tables/<id>.csv`, `tracks/<id>.h5` and, if asked for, `crops/<id>.h5` in `output_directory`.

    A segment that selected another face than the preceding one ended on is tracked again. An InputError that is stored
    in `segment_paths` is raised. The result has these keys:

    - `files`: the output paths, under `table`, `tracks` and `crops`
    - `frames`, `seconds`: the row count and the duration
    - `tracked`: the fraction of rows with the face
    - `gaps`: the onset and duration in seconds of each run of rows without it
    - `faces`: the number of faces in the frame in which the subject was selected
    - `median_box`: x, y, width and height in pixels, or empty if no row is tracked
    - `stream_hash`, `cut_off`: the timeline's `stream_hash` and `is_truncated`
    - `notes`: warnings
    """
    check_segment_errors(segment_paths)
    timeline, _ = load_index(index_path)
    return _write_merged_files(output_directory, recording, context, timeline, segment_paths)


def _write_merged_files(
    output_directory: Path,
    recording: Recording,
    context: TrackingContext,
    timeline: Timeline,
    segment_paths: list[Path],
) -> dict[str, Any]:
    output_paths = {"table": output_directory / "tables" / f"{recording['id']}.csv"}
    track_schema = build_track_schema(context)
    crop_schema = build_crop_schema(context)
    merger = SegmentMerger(timeline, len(segment_paths), recording["face"])
    with ExitStack() as stack:
        temporary_directory = stack.enter_context(TemporaryDirectory(dir=segment_paths[0].parent))
        output_paths["tracks"] = output_directory / "tracks" / f"{recording['id']}.h5"
        track_file = stack.enter_context(storage.create_hdf5(output_paths["tracks"]))
        _write_attributes(track_file, recording, context)
        track_datasets = create_datasets(track_file, track_schema)
        crop_datasets = {}
        if crop_schema:
            output_paths["crops"] = output_directory / "crops" / f"{recording['id']}.h5"
            crop_file = stack.enter_context(storage.create_hdf5(output_paths["crops"]))
            _write_attributes(crop_file, recording, context)
            crop_datasets = create_datasets(crop_file, crop_schema)

        for segment_path in segment_paths:
            summary = load_segment_summary(segment_path)
            corrected_segment = merger.plan_retracking(summary)
            if corrected_segment is not None:
                segment_path = Path(temporary_directory, "retracked.h5")
                write_segment(segment_path, recording, context, corrected_segment)
                summary = load_segment_summary(segment_path)
            boundary_row = len(track_datasets["time"])
            with storage.open_hdf5(segment_path) as segment_file:
                rows = merger.add_segment(summary, segment_file, track_schema | crop_schema)
                for name, dataset in [*track_datasets.items(), *crop_datasets.items()]:
                    storage.append_rows(dataset, rows[name])
            if crop_datasets and boundary_row:
                _blend_crops_at_boundary(crop_datasets, boundary_row, context.settings["crops"]["margin"])
        merger.check_decoded_frames()

        track_datasets["box"].attrs["picture_size"] = list(merger.frame_size)
        for measure in context.measures:
            if measure.name in track_datasets:
                track_datasets[measure.name].attrs["names"] = [channel.name for channel in measure.channels]
        write_face_table(output_paths["table"], track_datasets, context.measures, recording["simulated"])
        statistics = _summarize_track(track_datasets)
    return statistics | {
        "files": {kind: str(path) for kind, path in output_paths.items()},
        "faces": merger.face_count,
        "stream_hash": timeline.stream_hash,
        "notes": merger.list_warnings(),
        "cut_off": timeline.is_truncated,
    }


def _write_attributes(file: h5py.File, recording: Recording, context: TrackingContext) -> None:
    settings = {name: context.settings[name] for name in ("tracker", "fps", "crops")}
    storage.write_tree(file, {"simulated": recording["simulated"]})
    file.attrs["settings"] = storage.format_json(settings | {"face": recording["face"]})


def _summarize_track(track_datasets: dict[str, h5py.Dataset]) -> dict[str, Any]:
    """Return the `frames`, `seconds`, `tracked`, `gaps` and `median_box` of `merge_segments`."""
    times = track_datasets["time"][:]
    is_tracked = track_datasets["tracked"][:] > 0
    boxes = track_datasets["box"][:][is_tracked]
    frame_interval = np.median(np.diff(times)) if len(times) > 1 else 0
    end_time = times[-1] + frame_interval
    gap_boundaries = np.flatnonzero(np.diff(~is_tracked, prepend=False, append=False))
    gap_onsets, gap_ends = np.append(times, end_time)[gap_boundaries].reshape(-1, 2).T
    return {
        "frames": len(times),
        "seconds": float(end_time),
        "tracked": float(is_tracked.mean()),
        "gaps": np.column_stack([gap_onsets, gap_ends - gap_onsets]).round(6).tolist(),
        "median_box": np.median(boxes, axis=0).tolist() if len(boxes) else [],
    }


def _blend_crops_at_boundary(crop_datasets: dict[str, h5py.Dataset], boundary_row: int, margin: float) -> None:
    """Shift the first crops of a segment to continue the preceding one, since each was stabilized independently."""
    crops = crop_datasets["crops"]
    rois = crop_datasets["place"]
    is_tracked = crop_datasets["tracked"][boundary_row - 1 : boundary_row + BOUNDARY_BLEND_FRAMES]
    if len(is_tracked) < 2 or not is_tracked[:2].all():
        return
    size = (crops.shape[2], crops.shape[1])
    crop_roi = create_roi(complex(*size) / 2, size[0])
    face_roi = scale_roi(crop_roi, 1 / margin)

    def read_crop(row: int) -> Frame:
        return Frame(0, (crops[row],), size)

    motion = estimate_rigid_motion(
        read_crop(boundary_row - 1).crop_grayscale(face_roi, PATCH_SIZE),
        read_crop(boundary_row).crop_grayscale(face_roi, PATCH_SIZE),
    )
    if motion is None:
        return
    consecutive_row_count = int(np.cumprod(is_tracked[1:]).sum())
    for offset in range(consecutive_row_count):
        row = boundary_row + offset
        remaining_motion = _IDENTITY_ROI + (1 - offset / BOUNDARY_BLEND_FRAMES) * (motion - _IDENTITY_ROI)
        shifted_roi = scale_roi(to_frame_coordinates(face_roi, remaining_motion), margin)
        crops[row] = read_crop(row).crop_grayscale(shifted_roi, size)
        frame_roi = rois[row].astype(float).view(complex)
        rois[row] = to_frame_coordinates(frame_roi, to_roi_coordinates(crop_roi, shifted_roi)).view(float)
