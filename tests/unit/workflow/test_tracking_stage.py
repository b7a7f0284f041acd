"""Test which recordings share a track."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from faceflow.workflow import tracking_stage
from faceflow.workflow.fingerprints import UNREADABLE_FINGERPRINT


@pytest.mark.parametrize(
    ("fingerprint", "expected_ids"), [("0" * 16, ["ann"]), (UNREADABLE_FINGERPRINT, ["ann", "bob"])]
)
def test_track_is_copied_only_if_fingerprint_identifies_content(tmp_path, monkeypatch, fingerprint, expected_ids):
    monkeypatch.chdir(tmp_path)
    tracked_ids = []

    def track_recording(directory, record, context):
        tracked_ids.append(record["id"])
        for path in (directory / f"tables/{record['id']}.csv", directory / f"tracks/{record['id']}.h5"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(record["id"])
        return {}

    monkeypatch.setattr(tracking_stage, "track_recording", track_recording)
    shared_fields = {"stamp": fingerprint, "face": "largest", "fps": 30, "simulated": False}
    records = [shared_fields | {"id": name, "path": f"frames/{name}"} for name in ("ann", "bob")]
    directory = Path("results/faces")
    context = SimpleNamespace(settings={"crops": None})
    tracking_stage.track_batch(directory, records, context, directory / "work/tracks/batch-0-of-2.json")
    assert tracked_ids == expected_ids
