"""Columns that count or identify rows are not features."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceflow.analysis.feature_extraction import extract_and_save_features
from faceflow.analysis.feature_store import collect_recording_features, collect_table_features
from faceflow.analysis.prediction import predict_clips, save_predictor
from faceflow.config import load_config
from faceflow.errors import InputError
from faceflow.io.identifiers import find_identifier_values, is_identifier_name
from faceflow.studies.emotion.features import summaries
from faceflow.studies.emotion.outcome import OUTCOME
from faceflow.studies.emotion.predictor import PREDICTOR
from faceflow.studies.emotion.study import STUDY
from faceflow.workflow.plan import plan_study
from support.cohorts import simulate_emotion_table
from support.sample_listing import build_export_record

FEATURE_NAMES = [f"f{index}" for index in range(6)]
ROW_INDEX = np.arange(96)
TRIAL_INDEX = ROW_INDEX % 12
TIME_STEPS = np.random.default_rng(0).exponential(5, 96)
COUNTERS = {
    "row": ROW_INDEX + 1,
    "trial": TRIAL_INDEX + 1,
    "trial in tens": 10 * TRIAL_INDEX,
    "take": TRIAL_INDEX % 4,
    "label code": TRIAL_INDEX // 4 * 7 + 1,
    "one-hot label": (TRIAL_INDEX < 4).astype(int),
    "stimulus code": 100 * (TRIAL_INDEX // 4) + TRIAL_INDEX % 4,
    "subject code": 1000 + ROW_INDEX // 12 * 3,
    "unix milliseconds": 1.7e12 + 1000 * TIME_STEPS.cumsum(),
}
ORDERED_COUNTERS = {
    "seconds": TIME_STEPS.cumsum(),
    "seconds of the session": TIME_STEPS.reshape(8, 12).cumsum(axis=1).ravel(),
    "block": TRIAL_INDEX // 3 + 1,
}


@pytest.fixture
def table():
    """Return 8 subjects' 12 clips, with each subject's clips in blocks of one label."""
    return simulate_emotion_table().sort_values(["subject", "label"], ignore_index=True)


def collect_features(directory, table, keep_columns=(), is_new=False):
    table.to_csv(directory / "table.csv", index=False)
    return collect_table_features(STUDY, directory / "table.csv", keep_columns, is_new)


def get_feature_names(clips):
    return clips.features["summaries"]["names"].tolist()


def test_trial_counter_is_not_a_feature_and_is_reported(tmp_path, table):
    table.assign(trial=TRIAL_INDEX).to_csv(tmp_path / "table.csv", index=False)
    clips = collect_table_features(STUDY, tmp_path / "table.csv")
    assert get_feature_names(clips) == FEATURE_NAMES
    assert clips.exclusions["what"].tolist() == ["The column trial"]
    assert "emotion.keep_columns" in clips.exclusions["why"][0]


def test_identifier_names_are_distinguished_from_feature_names():
    identifiers = ["Trial No.", "trial_index", "frame", "Timestamp", "run", "take_number", "label_code", "emotionId"]
    identifiers += ["Unnamed: 0.1", "level_0", "trials.thisN", "clip.started", "start_time", "actor", "trial_type_id"]
    features = ["smile_index", "reaction_time", "blink_count", "n_blinks", "frame_diff", "time_to_peak", "lid", "x_0"]
    assert list(filter(is_identifier_name, identifiers + features)) == identifiers


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_counters_are_recognised_by_their_values(tmp_path, table, is_shuffled):
    counters = COUNTERS if is_shuffled else COUNTERS | ORDERED_COUNTERS
    table = table.assign(**{f"v{index}": values for index, values in enumerate(counters.values())})
    table = table.drop(index=[5, 40])
    clips = collect_features(tmp_path, table.sample(frac=1, random_state=0) if is_shuffled else table)
    assert get_feature_names(clips) == FEATURE_NAMES
    assert len(clips.exclusions["what"]) == len(counters)


@pytest.mark.parametrize("index_name", ["", "X", "...1", "Unnamed: 0"])
def test_index_of_r_or_pandas_is_not_a_feature_and_is_reported(tmp_path, table, index_name):
    table.to_csv(tmp_path / "table.csv", index_label=index_name)
    clips = collect_table_features(STUDY, tmp_path / "table.csv")
    assert (get_feature_names(clips), len(clips.exclusions["what"])) == (FEATURE_NAMES, 1)


@given(st.integers(0, 1000), st.integers(2, 20), st.sampled_from([1, 2, 6, 30]), st.booleans())
def test_measurements_are_never_classified_as_counters(seed, subject_count, clip_count, is_sorted):
    rng = np.random.default_rng(seed)
    subjects = pd.Series(np.arange(subject_count).repeat(clip_count))
    labels = pd.Series(np.arange(len(subjects)) // max(1, clip_count // 2) % 2)
    signal = labels + rng.normal(size=subject_count)[subjects] + rng.normal(size=len(subjects))
    features = pd.DataFrame(
        {"level": signal, "blinks": rng.poisson(3 + 2 * labels), "smiles": signal > 0.5}, dtype=float
    )
    order = signal.argsort() if is_sorted and subject_count > 5 else features.index
    assert not find_identifier_values(features.loc[order], subjects[order], labels[order])


def test_clock_is_recognised_after_a_sort_by_label(tmp_path, table):
    onsets = TIME_STEPS.reshape(8, 3, 4).cumsum(axis=2) + np.array([[400], [0], [200]])
    assert get_feature_names(collect_features(tmp_path, table.assign(v=onsets.ravel()))) == FEATURE_NAMES


def test_action_unit_that_separates_the_labels_is_kept(tmp_path, table):
    clips = collect_features(tmp_path, table.assign(AU12_c=(table["label"] == "glad").astype(int)))
    assert get_feature_names(clips) == [*FEATURE_NAMES, "AU12_c"]


def test_real_action_units_are_kept_and_their_repeated_clip_counts_once(shared):
    path = shared / "data" / "emotion" / "ravdess_action_units.csv"
    clips = collect_table_features(STUDY, path)
    expected = pd.read_csv(path).drop_duplicates().iloc[:, 2:]
    assert (get_feature_names(clips), len(clips)) == (list(expected), len(expected))


def test_keep_columns_are_features_in_training_and_prediction(tmp_path, table):
    table = table.assign(trial=TRIAL_INDEX, v=TRIAL_INDEX // 4)
    overrides = {"emotion": {"features": str(tmp_path / "table.csv"), "keep_columns": ["Trial", "v"]}}
    source = plan_study(STUDY, load_config({"emotion": STUDY.config_model}, overrides)).source
    clips = collect_features(tmp_path, table, keep_columns=source["keep_columns"])
    assert get_feature_names(clips) == [*FEATURE_NAMES, "trial", "v"]
    save_predictor(tmp_path / "model.safetensors", PREDICTOR, clips, {"seed": 0, "tracker": "mesh", "fps": 10})
    new_table = table.drop(columns="label").assign(stamp=COUNTERS["unix milliseconds"], take=["1b", *range(95)])
    new_clips = collect_features(tmp_path, new_table, is_new=True)
    predictions, _ = predict_clips(tmp_path / "model.safetensors", PREDICTOR, OUTCOME, new_clips)
    assert predictions["predicted"].tolist() == table["label"].tolist()


def test_misspelled_keep_column_and_table_of_only_counters_are_rejected(tmp_path, table):
    with pytest.raises(InputError, match="keep_columns names trail"):
        collect_features(tmp_path, table, keep_columns=["trail"])
    with pytest.raises(InputError, match=r"only columns of numbers are counters or identifiers \(trial\)"):
        collect_features(tmp_path, table[["subject", "label"]].assign(trial=TRIAL_INDEX))


def test_counter_columns_of_exports_are_not_features(tmp_path):
    rng = np.random.default_rng(0)
    rows = []
    records = {}
    for index in range(20):
        columns = {"time": np.arange(10) / 30, "smile": rng.random(10), "marker": index % 2}
        pd.DataFrame(columns | {"trial": index, "tick": np.arange(10)}).to_csv(tmp_path / "export.csv", index=False)
        record = build_export_record(tmp_path / "export.csv")
        feature_path = tmp_path / f"{index}.h5"
        records[str(index)] = record | extract_and_save_features(feature_path, summaries.compute_features, record)
        rows.append({"id": str(index), "subject": f"p{index // 4}", "target": "ab"[index % 2], "row": index + 2})
    clips = collect_recording_features(rows, {"summaries": records})
    assert {name.partition(":")[0] for name in get_feature_names(clips)} == {"smile"}
    assert "The column marker" in clips.exclusions["what"]
