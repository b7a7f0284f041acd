"""Export of a recording's events as an ELAN file (EAF 3.0), in which a coder checks them against the video."""

import os
import re
from itertools import count
from mimetypes import guess_type
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pandas as pd

from faceflow.io.elan import TIER_PROPERTY, compute_tier_digest
from faceflow.storage import hash_values, write_text

_DOCUMENT_ATTRIBUTES = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
    "AUTHOR": "faceflow",
    "DATE": "2000-01-01T00:00:00Z",  # constant, so that equal events give equal files
    "FORMAT": "3.0",
    "VERSION": "3.0",
}
_LINGUISTIC_TYPE = "movement"
_UNSIGNED_AUTHOR = 'AUTHOR="faceflow"'
_SIGNED_AUTHOR = re.compile(r'AUTHOR="faceflow \w+"')
_INVALID_XML_CHARACTER = re.compile(r"[\0-\x1f\ud800-\udfff]")


def write_elan_file(path: Path, events: pd.DataFrame, video_path: Path, is_simulated: bool) -> None:
    """Write `events` to `path`, with a tier for each `method`, and link `video_path` if it is a file.

    `events` has `method`, `kind`, `region`, `score`, and `onset`, `apex` and `duration` in seconds. A file that a
    coder has edited is never overwritten: new events then go to `<stem>.2.eaf`, and so on.
    """
    document = Element("ANNOTATION_DOCUMENT", _DOCUMENT_ATTRIBUTES)
    header = SubElement(document, "HEADER", TIME_UNITS="milliseconds")
    time_order = SubElement(document, "TIME_ORDER")
    if video_path.is_file():
        _add_media_descriptor(header, video_path, path.parent)
    for method, method_events in events.sort_values("onset").groupby("method"):
        tier_name = f"{method} (simulated)" if is_simulated else method
        _add_tiers(document, time_order, tier_name, method_events)
    _add_tier_digests(document, header)
    time_order[:] = sorted(time_order, key=lambda slot: int(slot.attrib["TIME_VALUE"]))
    SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=_LINGUISTIC_TYPE, TIME_ALIGNABLE="true")
    indent(document)
    _write_preserving_edits(path, tostring(document, "utf-8", xml_declaration=True).decode())


def is_unedited(path: Path) -> bool:
    """Return whether faceflow wrote the file at `path` and it has not been saved by another program since."""
    text = path.read_text("utf-8", "replace")
    return _add_signature(_SIGNED_AUTHOR.sub(_UNSIGNED_AUTHOR, text)) == text


def _add_media_descriptor(header: Element, video_path: Path, output_directory: Path) -> None:
    SubElement(
        header,
        "MEDIA_DESCRIPTOR",
        MEDIA_URL=video_path.resolve().as_uri(),
        MIME_TYPE=guess_type(video_path)[0] or "video/*",
        RELATIVE_MEDIA_URL=_INVALID_XML_CHARACTER.sub("_", os.path.relpath(video_path, output_directory)),
    )


def _add_tiers(document: Element, time_order: Element, tier_name: str, events: pd.DataFrame) -> None:
    """Add `events`, sorted by onset. ELAN allows no overlap within a tier, so overlaps go to numbered extra tiers."""
    end_ms_by_tier: dict[Element, int] = {}
    for event in events.itertuples():
        start_ms = round(1000 * event.onset)
        end_ms = max(round(1000 * (event.onset + event.duration)), start_ms + 1)
        tier = next((tier for tier, tier_end_ms in end_ms_by_tier.items() if tier_end_ms <= start_ms), None)
        if tier is None:
            tier_id = f"{tier_name} {len(end_ms_by_tier) + 1}" if end_ms_by_tier else tier_name
            tier = SubElement(document, "TIER", TIER_ID=tier_id, LINGUISTIC_TYPE_REF=_LINGUISTIC_TYPE)
        end_ms_by_tier[tier] = end_ms

        start_slot_id = _add_time_slot(time_order, start_ms)
        end_slot_id = _add_time_slot(time_order, end_ms)
        annotation = SubElement(
            SubElement(tier, "ANNOTATION"),
            "ALIGNABLE_ANNOTATION",
            TIME_SLOT_REF1=start_slot_id,
            TIME_SLOT_REF2=end_slot_id,
            ANNOTATION_ID=f"a{len(time_order) // 2}",
        )
        SubElement(annotation, "ANNOTATION_VALUE").text = _format_annotation_value(event)


def _add_time_slot(time_order: Element, time_ms: int) -> str:
    """Append a time slot to `time_order` and return its ID."""
    slot_id = f"ts{len(time_order) + 1}"
    SubElement(time_order, "TIME_SLOT", TIME_SLOT_ID=slot_id, TIME_VALUE=str(time_ms))
    return slot_id


def _format_annotation_value(event: Any) -> str:
    """Return text such as "micro, brows, apex 1.20 s, score 2.0", without the values that `event` lacks."""
    parts = [label for label in (event.kind, event.region) if isinstance(label, str)]
    if pd.notna(event.apex):
        parts.append(f"apex {event.apex:.2f} s")
    if pd.notna(event.score):
        parts.append(f"score {event.score:.1f}")
    return ", ".join(parts)


def _add_tier_digests(document: Element, header: Element) -> None:
    """Store a digest of each tier in `header`, from which the reader detects the tiers that a coder has changed."""
    times_ms = {slot.attrib["TIME_SLOT_ID"]: int(slot.attrib["TIME_VALUE"]) for slot in document.iter("TIME_SLOT")}
    for tier in document.findall("TIER"):
        intervals = []
        for annotation in tier.iter("ALIGNABLE_ANNOTATION"):
            start_ms = times_ms[annotation.attrib["TIME_SLOT_REF1"]]
            end_ms = times_ms[annotation.attrib["TIME_SLOT_REF2"]]
            intervals.append((start_ms, end_ms, annotation[0].text or ""))
        digest_property = SubElement(header, "PROPERTY", NAME=TIER_PROPERTY + tier.attrib["TIER_ID"])
        digest_property.text = compute_tier_digest(intervals)


def _write_preserving_edits(path: Path, text: str) -> None:
    """Write `text` with a signature to the first of `path`, `<stem>.2.eaf`, ... that is absent or unedited.

    ELAN saves a coder's work in place, so a file is overwritten only while its signature matches its content.
    """
    for number in count(1):
        output_path = path if number == 1 else path.with_suffix(f".{number}.eaf")
        if not output_path.exists() or is_unedited(output_path):
            write_text(output_path, _add_signature(text))
            return
        if _compute_signature(text) in output_path.read_text("utf-8", "replace"):
            return  # the coder's file began with these same events


def _compute_signature(text: str) -> str:
    return f'AUTHOR="faceflow {hash_values(text)[:16]}"'


def _add_signature(text: str) -> str:
    """Return `text` with its digest in the AUTHOR attribute, or "" if faceflow is not its author."""
    if _UNSIGNED_AUTHOR not in text:
        return ""
    return text.replace(_UNSIGNED_AUTHOR, _compute_signature(text))
