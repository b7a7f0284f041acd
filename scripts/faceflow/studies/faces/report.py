"""Build the page of the faces report."""

from pathlib import Path
from typing import Any

from faceflow.errors import escape_undecodable, format_sentence
from faceflow.flow import FLOW_METHOD_LABELS
from faceflow.records import Record, list_record_errors
from faceflow.report.page import ReportImage, ReportPage, ReportSection, ReportTable, format_count, format_percent
from faceflow.studies.faces.results import get_longest_gap

MAX_TABLE_ROWS = 200
MAX_PREVIEWS = 40
MAX_CAPTION_GAPS = 5
MIN_TRACKED_FRACTION = 0.9  # the finding counts the recordings below it
_TRACKER_DESCRIPTIONS = {
    "mesh": "Faces were tracked with the networks of MediaPipe's Face Landmarker, run with LiteRT. A frame was "
    "interpolated where its aligned image matched the blend of two measured frames. "
    "Left and right are the person's own.",
    "haar": "Faces were found with OpenCV's Haar cascade frontalface_alt2, which gives a box and no blendshapes.",
}


def build_page(records: list[Record], settings: dict[str, Any], is_simulated: bool) -> ReportPage:
    """Return the report on `records`, which are sorted worst first. `settings` has tracker, fps, crops and flow."""
    return ReportPage(
        title="Faces",
        simulated=is_simulated,
        finding=_format_finding(records),
        sections=[
            ReportSection("Recordings, worst first", [_build_recording_table(records)]),
            _build_preview_section(records),
        ],
        exclusions=_list_exclusions(records),
        methods=_format_methods(settings),
    )


def _format_finding(records: list[Record]) -> tuple[str, str]:
    readable_records = [record for record in records if not record.get("problem")]
    if not readable_records:
        return "No recording could be read.", "The causes are below."
    frame_count = sum(record["frames"] for record in readable_records)
    minutes = sum(record["seconds"] for record in readable_records) / 60
    tracked_fraction = sum(record["frames"] * record["tracked"] for record in readable_records) / frame_count
    headline = (
        f"The face was tracked in {format_percent(tracked_fraction)} of the "
        f"{format_count(frame_count, 'frame', 'frames')} of "
        f"{format_count(len(readable_records), 'recording', 'recordings')} ({minutes:,.1f} minutes)."
    )
    poorly_tracked_count = sum(record["tracked"] < MIN_TRACKED_FRACTION for record in readable_records)
    defect_counts = [
        (len(records) - len(readable_records), "could not be read"),
        (sum(record["cut_off"] for record in readable_records), "ended early"),
        (poorly_tracked_count, f"had the face in under {MIN_TRACKED_FRACTION:.0%} of frames"),
    ]
    defects = ", ".join(f"{count:,} {description}" for count, description in defect_counts if count)
    if not defects:
        return headline, f"None fell below {MIN_TRACKED_FRACTION:.0%}."
    return headline, f"Of {len(records):,} given, {defects}."


def _build_recording_table(records: list[Record]) -> ReportTable:
    rows = []
    for record in records[:MAX_TABLE_ROWS]:
        number_cells = ["", "", "", ""]
        if not record.get("problem"):
            number_cells = [
                format_percent(record["tracked"]),
                f"{len(record['gaps']):,}",
                f"{get_longest_gap(record):,.1f} s",
                f"{record['seconds']:,.1f} s",
            ]
        errors = " ".join(map(format_sentence, list_record_errors(record)))
        rows.append([_format_recording_name(record), errors, *number_cells])
    caption = "recordings.tsv lists every recording, and gaps.tsv every gap."
    if len(records) > MAX_TABLE_ROWS:
        caption = f"The worst {MAX_TABLE_ROWS} of {len(records):,}. {caption}"
    header = ["Recording", "Fault", "Tracked", "Gaps", "Longest gap", "Length"]
    return ReportTable(caption, header, rows, label_column_count=2)


def _build_preview_section(records: list[Record]) -> ReportSection:
    title = "A closer look"
    previewed_records = [record for record in records if not record.get("problem") and "preview" in record["files"]]
    if not previewed_records:
        return ReportSection(title, [])
    legend = (
        "Each preview has crops from start to end, the flow at a moment of strong movement, and curves over time. "
        "Blendshapes run from 0 to 1, and movement is scaled to its own peak. Hatching marks where the face was lost."
    )
    if len(previewed_records) > MAX_PREVIEWS:
        legend += (
            f" These are the worst {MAX_PREVIEWS} of {len(previewed_records):,}; the directory previews has them all."
        )
    images = [
        ReportImage(Path(record["files"]["preview"]), _format_preview_caption(record))
        for record in previewed_records[:MAX_PREVIEWS]
    ]
    return ReportSection(title, [legend, *images])


def _list_exclusions(records: list[Record]) -> list[tuple[str, str, str]]:
    exclusions = [
        (_format_recording_name(record), "The whole recording", format_sentence(record["problem"]))
        for record in records
        if record.get("problem")
    ]
    omitted_count = len(exclusions) - MAX_TABLE_ROWS
    if omitted_count > 0:
        exclusions[MAX_TABLE_ROWS:] = [(f"{omitted_count:,} more", "The whole recording", "See recordings.tsv.")]
    return exclusions


def _format_recording_name(record: Record) -> str:
    path = Path(escape_undecodable(record["path"]))
    return path.name if path.stem == record["id"] else f"{path.name} ({record['id']})"


def _format_preview_caption(record: Record) -> str:
    summary = f"{_format_recording_name(record)}: {format_percent(record['tracked'])} tracked."
    gaps = record["gaps"]
    if not gaps:
        return f"{summary} No gaps."
    longest_gaps = sorted(gaps, key=lambda gap: -gap[1])[:MAX_CAPTION_GAPS]
    intervals = [f"{onset:.2f} to {onset + duration:.2f} s" for onset, duration in sorted(longest_gaps)]
    if len(gaps) > MAX_CAPTION_GAPS:
        intervals.append(f"and {len(gaps) - MAX_CAPTION_GAPS:,} shorter times")
    return f"{summary} Lost from {', '.join(intervals)}."


def _format_methods(settings: dict[str, Any]) -> str:
    crops = settings["crops"]
    flow = settings["flow"]
    frame_selection = f"At most {settings['fps']:g} frames a second were" if settings["fps"] else "Every frame was"
    return (
        f"{frame_selection} analysed, upright and at its own timestamp. {_TRACKER_DESCRIPTIONS[settings['tracker']]} "
        f"Grayscale crops of {crops['width']} x {crops['height']} pixels, {crops['margin']:g} faces wide, were "
        f"stabilized by the motion of the upper face. Flow was computed by {FLOW_METHOD_LABELS[flow['method']]} over "
        f"a gap of {format_count(flow['gap_frames'], 'frame', 'frames')}, never across a loss of the face, and stored "
        f"in cells of {format_count(flow['cell_pixels'], 'pixel', 'pixels')}."
    )
