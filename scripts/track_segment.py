"""Track one segment of a long recording. A fault of the recording is stored, for the join to report."""

from pathlib import Path
from typing import Any

from faceflow import storage
from faceflow.errors import InputError
from faceflow.io.timeline import Timeline
from faceflow.job import run
from faceflow.tracking.context import TrackingContext
from faceflow.tracking.identity import Detections
from faceflow.tracking.segments import track_segment


def main(
    recordings: list[dict[str, Any]],
    settings: dict[str, Any],
    model: list[Path],
    index: Path,
    number: int,
    count: int,
    segment: Path,
) -> None:
    indexed = storage.load_tree(index)
    try:
        if "problems" in indexed:
            raise InputError(*indexed["problems"])
        timeline, known = Timeline(**indexed["timeline"]), Detections(**indexed["known"]) if number else Detections()
        track_segment(
            segment,
            recordings[0],
            TrackingContext(settings, model),
            timeline,
            timeline.get_segment_range(number, count),
            known,
        )
    except InputError as error:
        storage.save_tree(segment, {"problems": error.messages})


if __name__ == "__main__":
    run(main)
