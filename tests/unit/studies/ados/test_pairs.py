"""The pairs of frames that Micron-BERT is trained on."""

import numpy as np
import pandas as pd
import pytest

from faceflow import storage
from faceflow.analysis.step import Job
from faceflow.io.table_store import save_tables
from faceflow.studies.ados.methods.micron_bert import pairs
from faceflow.studies.ados.study import STUDY


@pytest.mark.parametrize(("has_softnet", "expected_frames"), [(False, [10, 12]), (True, [20, 23])])
def test_event_pairs_come_from_saved_softnet_if_there_is_one(tmp_path, monkeypatch, has_softnet, expected_frames):
    """Each crop's gray level is the index of its frame."""
    crops = np.arange(40, dtype=np.uint8).repeat(128 * 128).reshape(40, 128, 128)
    storage.save_tree(tmp_path / "crops.h5", {"time": np.arange(40) / 10, "tracked": np.ones(40), "crops": crops})
    records = {"movements": {"a": {"files": {"crops": tmp_path / "crops.h5"}}}}
    monkeypatch.setattr(pairs, "read_records_by_stage", lambda manifest_paths: records)

    scene = pd.DataFrame({"id": ["a"], "subject": "a", "scene": "story"})
    event = {"onset": 1.0, "apex": 1.2, "duration": 0.4, "kind": "micro", "region": "brows", "size": 1, "asymmetry": 0}
    features = {
        "scenes": scene.assign(onset=0.0, duration=4.0, seen=4.0),
        "events": scene.assign(**event),
        "participants": pd.DataFrame({"subject": ["a"], "group": "td", "fold": 1}),
        "simulated": False,
    }
    save_tables(tmp_path / "features.h5", features)
    # SOFTNet's candidates have no region, size or asymmetry. The second is below the threshold.
    candidates = pd.DataFrame({"id": "a", "onset": [2.0, 3.0], "apex": [2.3, 3.3], "score": [1.5, 0.5]})
    save_tables(tmp_path / "softnet.h5", {"candidates": candidates, "simulated": True})

    softnet_paths = [tmp_path / "softnet.h5"] if has_softnet else []
    inputs = {"manifests": [], "features": [tmp_path / "features.h5"], "softnet_fit": softnet_paths}
    pairs.collect_pairs(Job(STUDY, tmp_path, {"size": "small"}, inputs, {"pairs": tmp_path / "pairs.h5"}))

    output = storage.load_tree(tmp_path / "pairs.h5")
    assert output["pairs"].shape == (1 + pairs.BACKGROUND_PAIRS_PER_SCENE, 2, 64, 64)
    assert output["pairs"][output["is_event"], :, 0, 0].tolist() == [expected_frames]
    assert output["simulated"] == has_softnet
