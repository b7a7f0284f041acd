"""The names and paths that a bundle replaces."""

import pandas as pd

from faceflow.bundles.pseudonyms import REDACTED_PART, REDACTED_REASON, Pseudonyms, assign_pseudonyms
from faceflow.bundles.writer import REDACTED_PATH, redact_paths


def test_pseudonyms_sort_as_the_names_do():
    names = [f"p{number}" for number in range(12)]
    pseudonyms = assign_pseudonyms("person", names)
    assert sorted(names, key=pseudonyms.get) == sorted(names)


def test_exclusions_lose_their_free_text():
    exclusions = pd.DataFrame({"id": ["ann-1", ""], "what": ["The recording", "The column age"], "why": "ann.mp4"})
    assert Pseudonyms([exclusions]).redact_table(exclusions).to_dict("list") == {
        "id": ["recording_1", ""],
        "what": ["The recording", REDACTED_PART],
        "why": [REDACTED_REASON, REDACTED_REASON],
    }


def test_paths_are_redacted_at_any_depth():
    settings = {"samples": "demo", "model": "", "paper": {"features": 74, "checkpoint": "/home/ann/a.ckpt"}}
    assert redact_paths(settings) == settings | {"paper": {"features": 74, "checkpoint": REDACTED_PATH}}
