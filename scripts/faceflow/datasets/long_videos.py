"""What CAS(ME)2 and SAMM Long Videos share: a workbook of annotations, whose frames are numbered from 1."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from faceflow.errors import InputError, format_error
from faceflow.io.discovery import sort_file_names, walk_directory
from faceflow.io.tables import Table, normalize_key


def find_workbook(directory: Path, suffixes: set[str], published_name: str) -> Path:
    """Return the workbook nearest to the top. Among several, prefer those whose key contains `published_name`."""
    for parent, file_names in walk_directory(directory):
        # Excel's lock files start with ~$.
        names = [name for name in sort_file_names(file_names, suffixes) if not name.startswith("~$")]
        names = [name for name in names if published_name in normalize_key(name)] or names
        if len(names) > 1:
            message = f"the directory must hold one workbook, not {' and '.join(names)}"
            raise InputError(format_error(Path(parent), message))
        if names:
            return Path(parent, names[0])
    raise InputError(format_error(directory, "the data set's workbook (xlsx) is not in it"))


def read_annotations(table: Table, video_names: pd.Series, fps: int) -> dict[str, dict[str, list[Any]]]:
    """Return each video's `annotations` (onset, duration, kind), and a reason in `exclusions` for each unusable one.

    `video_names` has the video of each row of `table`. A frame number below 1 means that the frame was not coded.
    As in SOFTNet's program, the apex then replaces an offset, and an annotation with no onset is excluded.
    """
    columns = {name: name if name in table else f"{name} frame" for name in ("onset", "apex", "offset")}
    onset = table.read_numbers(columns["onset"])
    offset = table.read_numbers(columns["offset"])
    table.add_error("the onset and offset must be whole frame numbers", (onset % 1 > 0) | (offset % 1 > 0))
    apex = table.parse_numbers(columns["apex"])
    offset = offset.mask(offset < 1, apex.fillna(0))
    is_excluded = (onset < 1) | (offset < 1)
    kind = table.read_labels("type").str.lower().str.extract("(micro|macro)")[0]
    table.add_error("the type must say micro or macro", kind.isna())
    table.add_error("the onset and offset must be frames, with the onset first", ~(onset <= offset) & ~is_excluded)
    table.raise_errors()

    reason = (
        "its onset or offset is frame 0, which means not coded; "
        f"this excludes {is_excluded.sum():,} of the workbook's {len(is_excluded):,} annotations"
    )
    events = pd.DataFrame({"onset": (onset - 1) / fps, "duration": (offset - onset + 1) / fps, "kind": kind})
    annotations_by_video = {}
    for video_name, video_events in events.groupby(video_names):
        exclusion_mask = is_excluded[video_events.index]
        annotations_by_video[str(video_name)] = {
            "annotations": video_events[~exclusion_mask].to_numpy().tolist(),
            "exclusions": [reason for _ in range(exclusion_mask.sum())],
        }
    return annotations_by_video


def build_annotated_records(
    directory: Path,
    paths: list[Path],
    annotations_by_video: dict[str, dict[str, list[Any]]],
    *,
    name_pattern: str,
    example: str,
    fps: int,
    subject_prefix: str = "",
) -> list[dict[str, Any]]:
    """Return a record for each of `paths` whose name starts with `name_pattern`, which has a `subject` group.

    A video that the workbook does not name has no expression, and is scored too. An annotated video that is absent
    gets a record with only its `id` and the reason.
    """
    records: dict[str, dict[str, Any]] = {}
    for path in paths:
        stem = path.name if path.is_dir() else path.stem
        match = re.match(name_pattern, stem)
        if match is None:
            continue
        video_name = match[0]
        if video_name in records:
            message = f"{records[video_name]['recording']} is the same video; move one away"
            raise InputError(format_error(path, message))
        subject = subject_prefix + match["subject"]
        record = {"id": stem, "subject": subject, "recording": str(path), "fps": fps, "annotations": []}
        records[video_name] = record | annotations_by_video.get(video_name, {})
    if not records:
        raise InputError(format_error(directory, f"no video or directory of frames in it is named like {example}"))
    reason = "the workbook annotates it, but it is not in the folder"
    absent_records = [{"id": name, "problem": reason} for name in annotations_by_video if name not in records]
    return [*records.values(), *absent_records]
