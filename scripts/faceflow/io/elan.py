"""Read an ELAN file (EAF) as a table with one row for each annotation."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from faceflow.errors import InputError, format_error
from faceflow.io import files
from faceflow.io.tables import Table, normalize_key

# faceflow stores each tier's digest in a header property of this name, followed by the tier's. ELAN preserves it.
TIER_PROPERTY = "faceflow.tier."
# Of an unedited file, the first of these methods is read.
_DEFAULT_METHODS = ("annotated", "faceflow")
_COLUMNS = ("tier", "annotation", "onset", "offset")
_FACEFLOW_AUTHOR = re.compile(r"faceflow [0-9a-f]{16}")


def is_elan_file(path: Path) -> bool:
    """Return whether `path` has ELAN's suffix."""
    return path.suffix.lower() == ".eaf"


def compute_tier_digest(annotations: Iterable[tuple[int, int, str]]) -> str:
    """Return a digest of a tier's annotations, each given as its start and end in milliseconds and its text."""
    lines = sorted(f"{start} {end} {text}" for start, end, text in annotations)
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


def read_elan_file(path: Path) -> Table:
    """Return `tier`, `annotation`, and `onset` and `offset` in seconds of the media, numbering the rows from 1.

    A tier that only refers to another tier's annotations becomes a column with the tier's name.
    """
    try:
        root = ElementTree.fromstring(files.read_bytes(path, files.MAX_TEXT_BYTES))
        if root.tag != "ANNOTATION_DOCUMENT":
            raise ValueError(f"its root element is {root.tag}")
        cells = _select_coded_tiers(path, root, _list_annotations(root))
        media = root.find("HEADER/MEDIA_DESCRIPTOR")
        origin_ms = 0 if media is None else int(media.get("TIME_ORIGIN", 0))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(format_error(path, f"it is not a valid ELAN file ({error})")) from error
    cells[["onset", "offset"]] = (cells[["onset", "offset"]] + origin_ms) / 1000
    table = Table(path, {name: name for name in _COLUMNS}, cells)
    for tier in root.iter("TIER"):
        tier_name = tier.get("TIER_ID", "")
        texts_by_id = {element.get("ANNOTATION_REF"): _get_text(element) for element in tier.iter("REF_ANNOTATION")}
        if texts_by_id and normalize_key(tier_name) not in table.cells:
            table.set_column(tier_name, cells["annotation_id"].map(texts_by_id))
    return table


def _get_text(annotation: ElementTree.Element) -> str:
    return annotation.findtext("ANNOTATION_VALUE", "").strip()


def _list_annotations(root: ElementTree.Element) -> pd.DataFrame:
    """Return the annotations with times in milliseconds, without those that subdivide another annotation."""
    slot_times = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")}
    constraints = {
        element.get("LINGUISTIC_TYPE_ID"): element.get("CONSTRAINTS") for element in root.iter("LINGUISTIC_TYPE")
    }
    rows = []
    for tier in root.iter("TIER"):
        if constraints.get(tier.get("LINGUISTIC_TYPE_REF")) == "Time_Subdivision":
            continue
        for annotation in tier.iter("ALIGNABLE_ANNOTATION"):
            annotation_id = annotation.get("ANNOTATION_ID")
            start = slot_times.get(annotation.get("TIME_SLOT_REF1"))
            end = slot_times.get(annotation.get("TIME_SLOT_REF2"))
            if start is None or end is None:
                raise ValueError(f"annotation {annotation_id} is not aligned to a time")
            rows.append((tier.get("TIER_ID", ""), _get_text(annotation), int(start), int(end), annotation_id))
    return pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1), columns=[*_COLUMNS, "annotation_id"])


def _select_coded_tiers(path: Path, root: ElementTree.Element, cells: pd.DataFrame) -> pd.DataFrame:
    """Return the annotations of the tiers that a coder added or changed, if faceflow wrote the file.

    faceflow writes the same movement once for each method, so reading every tier would count it several times.
    """
    stored_digests = _read_stored_digests(root)
    if not stored_digests and not _FACEFLOW_AUTHOR.fullmatch(root.get("AUTHOR", "")):
        return cells
    row_methods = cells["tier"].map(_get_method)
    filled_methods = set(row_methods)
    if not stored_digests:  # release 0.1.0 stored none, so any tier may have been changed
        _check_single_method(path, filled_methods)
        return cells

    current_digests = {
        tier: compute_tier_digest(zip(rows["onset"], rows["offset"], rows["annotation"], strict=True))
        for tier, rows in cells.groupby("tier")
    }
    changed_tiers = [tier for tier, digest in stored_digests.items() if current_digests.get(tier) != digest]
    changed_methods = set(map(_get_method, changed_tiers))
    selected_methods = changed_methods & filled_methods
    _check_single_method(path, selected_methods)

    is_added = ~row_methods.isin(set(map(_get_method, stored_digests)))
    # A tier that still exists but was emptied means that none of its events is real.
    existing_methods = {_get_method(tier.get("TIER_ID", "")) for tier in root.iter("TIER")}
    emptied_methods = (changed_methods - filled_methods) & existing_methods
    if not selected_methods and not is_added.any() and emptied_methods.isdisjoint(_DEFAULT_METHODS):
        default_methods = [method for method in _DEFAULT_METHODS if method in filled_methods]
        selected_methods = set(default_methods[:1]) or filled_methods
    return cells[is_added | row_methods.isin(selected_methods)]


def _read_stored_digests(root: ElementTree.Element) -> dict[str, str | None]:
    """Return the digest of each tier as faceflow wrote it, by the tier's name."""
    properties = {element.get("NAME", ""): element.text for element in root.iter("PROPERTY")}
    return {
        name.removeprefix(TIER_PROPERTY): digest
        for name, digest in properties.items()
        if name.startswith(TIER_PROPERTY)
    }


def _get_method(tier: str) -> str:
    """Return the method of a tier such as `faceflow (simulated) 2`."""
    return re.sub(r"( \(simulated\))?( \d+)?$", "", tier, count=1)


def _check_single_method(path: Path, methods: set[str]) -> None:
    if len(methods) > 1:
        method_list = ", ".join(sorted(methods))
        message = f"any of the tiers {method_list} may hold the coder's events; delete the others in ELAN"
        raise InputError(format_error(path, message))
