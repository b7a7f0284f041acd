"""Saved files depend on the declared keys of dataclass fields, and not on their Python names."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest
from safetensors.numpy import load_file

from faceflow import storage
from faceflow.analysis.dataset import ClipDataset, load_clips, save_clips
from faceflow.models.kernels import KernelRidge
from faceflow.models.linear import ConstantModel, LinearModel
from faceflow.models.preprocessing import MedianImputer
from faceflow.models.serialization import load_model, save_models
from faceflow.models.stored_keys import NOT_STORED, StoredKey, list_stored_fields
from faceflow.models.trees import Forest


@dataclass(frozen=True)
class OriginalModel:
    center: Annotated[np.ndarray, StoredKey("centre")]
    regression: Annotated[LinearModel, StoredKey("line")]
    training_x: Annotated[np.ndarray | None, NOT_STORED] = None


@dataclass(frozen=True)
class RenamedModel:
    linear_model: Annotated[LinearModel, StoredKey("line")]
    mean: Annotated[np.ndarray, StoredKey("centre")]


@dataclass(frozen=True)
class ModelWithoutKey:
    center: np.ndarray


@dataclass(frozen=True)
class ModelWithDuplicateKey:
    center: Annotated[np.ndarray, StoredKey("centre")]
    mean: Annotated[np.ndarray, StoredKey("centre")]


def test_model_loads_after_its_fields_are_renamed(tmp_path):
    path = tmp_path / "model.safetensors"
    model = OriginalModel(np.arange(3.0), LinearModel(np.ones(3), np.array(2.0)), training_x=np.zeros(9))
    save_models(path, {"model": model}, {})
    assert set(load_file(path)) == {"model/centre", "model/line/coefficients", "model/line/intercept"}
    loaded_model = load_model(path, "model", RenamedModel)
    assert loaded_model.mean.tolist() == [0, 1, 2]
    assert loaded_model.linear_model.predict(np.ones((1, 3))).tolist() == [5]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ModelWithoutKey(np.zeros(1)), "ModelWithoutKey.center needs one stored key"),
        (ModelWithDuplicateKey(np.zeros(1), np.zeros(1)), "same stored key 'centre' as center"),
    ],
)
def test_field_without_unique_key_cannot_be_saved(tmp_path, model, message):
    with pytest.raises(TypeError, match=message):
        save_models(tmp_path / "model.safetensors", {"folds": {"fold1": model}}, {})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("model_type", "expected_keys"),
    [
        (LinearModel, ["coefficients", "intercept"]),
        (ConstantModel, ["answer"]),
        (MedianImputer, ["medians"]),
        (KernelRidge, ["centres", "coefficients", "intercept"]),
        (Forest, ["roots", "children", "feature", "threshold", "shares"]),
    ],
)
def test_shared_models_keep_their_format_1_keys(model_type, expected_keys):
    assert [field.key for field in list_stored_fields(model_type)] == expected_keys


def test_dataset_keeps_its_format_1_keys_and_loads_without_optional_ones(tmp_path):
    path = tmp_path / "features.h5"
    save_clips(path, ClipDataset(*np.zeros((6, 1)), simulated=True, features={}, exclusions={}))
    tree = storage.load_tree(path)
    required_keys = {"id", "subject", "target", "row", "seconds", "kind", "simulated", "measures", "left_out"}
    assert set(tree) == required_keys | {"details", "properties"}
    storage.save_tree(path, {key: tree[key] for key in required_keys})
    assert load_clips(path).properties == {}
