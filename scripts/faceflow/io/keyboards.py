"""Find the components of a PsychoPy or E-Prime log that record responses: `<component>.rt`, with `.keys` or `.RESP`."""

from dataclasses import dataclass

import pandas as pd

from faceflow.io.procedures import merge_columns, select_disjoint_masks
from faceflow.io.tables import MISSING_CATEGORIES, Table, normalize_key


@dataclass(frozen=True)
class Keyboard:
    """The keys of one component's columns. The table may lack all but `response_time_key`."""

    response_time_key: str
    response_key: str
    start_key: str


def find_keyboards(table: Table) -> list[Keyboard]:
    """Return the components that are active in more than half of the rows.

    Those of different procedures, which are never active in the same row, count as one: their columns are merged.
    """
    keyboards = list_keyboards(table)
    masks = {name: _find_active_rows(table, keyboard) for name, keyboard in keyboards.items()}
    merged_keyboards = []
    while names := select_disjoint_masks(masks):
        active_count = sum(masks[name].sum() for name in names)
        if active_count <= len(table.cells) / 2:
            break
        merged_keyboards.append(_merge_keyboards(table, {name: keyboards[name] for name in names}))
        masks = {name: mask for name, mask in masks.items() if name not in names}
    return merged_keyboards


def list_keyboards(table: Table) -> dict[str, Keyboard]:
    """Return each component that timed a response. Since 2024.2, PsychoPy repeats it as `<loop>.<component>`."""
    names = [name[: -len(".rt")] for name in table.header.values() if name.lower().endswith(".rt")]
    is_eprime = any(key.endswith("onsettime") for key in table.header)
    response_suffix = "resp" if is_eprime else "keys"
    start_suffix = "onsettime" if is_eprime else "started"
    keyboards = {}
    for name in names:
        component = name.rpartition(".")[2]
        has_responses = (~table.read_labels(f"{name}.rt").isin(["", "0"])).any()
        if has_responses and (name == component or component not in names):
            keyboards[name] = Keyboard(
                response_time_key=normalize_key(f"{name}rt"),
                response_key=normalize_key(name + response_suffix),
                start_key=normalize_key(component + start_suffix),
            )
    return keyboards


def _find_active_rows(table: Table, keyboard: Keyboard) -> pd.Series:
    """Return the rows in which `keyboard` ran. PsychoPy writes `None` where it timed out without a key."""
    has_response = table.read_labels(keyboard.response_key, MISSING_CATEGORIES) != ""
    has_response_time = table.read_labels(keyboard.response_time_key) != ""
    has_start = table.read_labels(keyboard.start_key) != ""
    return has_response | has_response_time | has_start


def _merge_keyboards(table: Table, keyboards: dict[str, Keyboard]) -> Keyboard:
    """Add merged columns for `keyboards` to `table`, and return their keys."""
    components = list(keyboards.values())
    if len(components) == 1:
        return components[0]

    def merge_keys(label: str, keys: list[str]) -> str:
        name = f"{' or '.join(keyboards)} ({label})"
        merge_columns(table, keys, name)
        return normalize_key(name)

    return Keyboard(
        response_time_key=merge_keys("response_time", [keyboard.response_time_key for keyboard in components]),
        response_key=merge_keys("response", [keyboard.response_key for keyboard in components]),
        start_key=merge_keys("start", [keyboard.start_key for keyboard in components]),
    )
