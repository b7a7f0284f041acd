"""A small file of each format, as release 0.1.0 wrote it from simulated data. Never regenerate format-1.zip."""

import json
from pathlib import Path
from zipfile import ZipFile

import h5py
import numpy as np
import pandas as pd
import pytest

from faceflow import storage
from faceflow.analysis.dataset import load_clips
from faceflow.analysis.prediction import predict_clips
from faceflow.flow.flow_file import write_flow
from faceflow.models.serialization import load_arrays, load_metadata
from faceflow.studies.cit.interview.registrations import read_registration
from faceflow.studies.cit.interview.saved_files import find_saved_recordings
from faceflow.studies.cit.raters.ratings import read_ratings
from faceflow.studies.deepfake.prediction import build_prediction_tables
from faceflow.studies.registry import get_study


@pytest.fixture(scope="module")
def stored_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("stored")
    with ZipFile(Path(__file__).with_name("format-1.zip")) as archive:
        archive.extractall(directory)
    return directory


def read_hdf5_version(path):
    with h5py.File(path) as file:
        return file.attrs["format_version"]


def read_flow(path):
    with h5py.File(path) as file:
        return file["flow"][:]


def predict_dataset(study_name, model_path, dataset):
    if study_name == "deepfake":
        tables, _ = build_prediction_tables(model_path, dataset, seed=0)
        return tables["new_predictions"]
    analysis = get_study(study_name).analysis
    predictions, _ = predict_clips(model_path, analysis.load_predictor(), analysis.outcome, dataset)
    return predictions


def test_every_file_states_format_version_1_and_opens(stored_directory):
    hdf5_paths = list(stored_directory.rglob("*.h5"))
    for path in hdf5_paths:
        storage.load_tree(path, keys=())
    assert [read_hdf5_version(path) for path in hdf5_paths] == [1] * 9
    assert [load_metadata(path)["format_version"] for path in stored_directory.rglob("*.safetensors")] == [1] * 4
    assert [json.loads(path.read_bytes())["format_version"] for path in stored_directory.rglob("*.json")] == [1] * 3


def test_format_1_crops_reproduce_expected_flow(stored_directory, tmp_path):
    settings = {"method": "dis", "gap_frames": 1, "cell_pixels": 4}
    write_flow(tmp_path / "flow.h5", stored_directory / "crops.h5", settings)
    np.testing.assert_allclose(read_flow(tmp_path / "flow.h5"), read_flow(stored_directory / "flow.h5"), atol=0.05)


@pytest.mark.parametrize("study_name", ["emotion", "pain", "deepfake"])
def test_format_1_predictor_reproduces_expected_predictions(stored_directory, study_name):
    directory = stored_directory / study_name
    dataset = load_clips(directory / "features.h5")
    predictions = predict_dataset(study_name, directory / "predictor.safetensors", dataset)
    expected = pd.read_csv(directory / "said.tsv", sep="\t")
    assert list(predictions["predicted"]) == list(expected["predicted"])


def test_format_1_softnet_scores_a_blank_input_with_its_bias(stored_directory):
    # These import torch, which is slow, and which the other tests do not need.
    from faceflow.models.training import load_weights, predict_batches
    from faceflow.studies.spotting.methods.softnet.network import SoftNet

    weights = load_arrays(stored_directory / "softnet.safetensors", "micro")
    network = load_weights(SoftNet(), weights)
    blank_input = np.zeros((1, 42, 42, 3), np.uint8)
    assert predict_batches(network, [(blank_input,)]) == pytest.approx(weights["score.bias"])


def test_format_1_browser_files_are_read(stored_directory):
    directory = stored_directory / "saved"
    assert read_registration(directory / "registration.json")["code"] == "p1"
    assert len(read_ratings(directory / "ratings.json")["judged"]) > 1
    assert len(find_saved_recordings(directory)) == 1


def test_format_1_bundle_is_reproduced(stored_directory, faceflow, tmp_path):
    process = faceflow(tmp_path, "reproduce", stored_directory / "bundle.zip")
    assert "The numbers match" in process.stdout, process.stderr
