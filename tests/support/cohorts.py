"""Simulate small cohorts for the emotion and pain studies, and write them in the UNBC data set's layouts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from faceflow.analysis.methods import fit_method_group
from faceflow.analysis.predictive import get_predictive_analysis
from faceflow.config import load_config
from faceflow.studies.emotion.config import EmotionConfig
from faceflow.studies.pain.config import PainConfig
from faceflow.studies.registry import get_study
from pain_cohort import build_dataset, simulate_sequences

CONFIG = load_config({"emotion": EmotionConfig, "pain": PainConfig}, {}).to_dict()
SETTINGS = {"emotion": CONFIG["emotion"] | {"seed": 0}, "pain": CONFIG["pain"] | {"seed": 0, "n_kernels_GMM": 4}}
EMOTION_LABELS = np.array(["glad", "mad", "sad"])
EMOTION_FEATURE_COUNT = 6
LANDMARK_COUNT = 66


def simulate_pain_cohort(seed=0, subject_count=6, sequences_per_subject=5, frame_range=(60, 120)):
    """Return landmark sequences, their VAS scores and their subjects' indices."""
    rng = np.random.default_rng(seed)
    subjects = np.arange(subject_count * sequences_per_subject) % subject_count
    vas = rng.choice([0.0, 0, 1, 2, 4, 6, 8, 10], len(subjects))
    return simulate_sequences(rng, vas, subjects, frame_range), vas, subjects


def simulate_emotion_table(seed=0, subject_count=8, clips_per_subject=12, effect=1.0):
    """Return a feature table in which each label raises one feature by `effect`, and each subject has an offset."""
    rng = np.random.default_rng(seed)
    subjects, clip_indices = np.divmod(np.arange(subject_count * clips_per_subject), clips_per_subject)
    label_indices = clip_indices % len(EMOTION_LABELS)
    label_effects = effect * np.eye(EMOTION_FEATURE_COUNT)[label_indices]
    subject_offsets = rng.normal(0, 0.4, (subject_count, EMOTION_FEATURE_COUNT))[subjects]
    noise = rng.normal(0, 0.3, label_effects.shape)
    values = 5 + label_effects + subject_offsets + noise
    table = pd.DataFrame(values.round(4), columns=[f"f{index}" for index in range(EMOTION_FEATURE_COUNT)])
    return table.assign(subject=[f"p{subject}" for subject in subjects], label=EMOTION_LABELS[label_indices])


def build_emotion_clips(table):
    """Return a ClipDataset that has the features of `table` as each of the feature sets of a video."""
    rng = np.random.default_rng(0)
    values = table.filter(regex=r"^f\d").to_numpy()
    names = np.array([f"f{index // 2}: {('mean', 'maximum')[index % 2]}" for index in range(values.shape[1])])
    sequences = [np.zeros((rng.integers(5, 50), LANDMARK_COUNT, 2)) for _ in values]
    clips = build_dataset(sequences, np.array(table["label"], str), np.arange(len(values)))
    features = {name: {"values": values, "names": names} for name in ("summaries", "histograms")}
    return replace(clips, subject=np.array(table["subject"], str), features=features)


def predict_held_out_outputs(study_name, group_name, clips, folds=None, **settings):
    """Return the held-out outputs of each method of a group, with `settings` over the study's SETTINGS."""
    settings = SETTINGS[study_name] | settings
    analysis = get_predictive_analysis(get_study(study_name))
    folds = folds or analysis.load_design().assign_folds(clips, settings)[1]
    group = analysis.get_method_group(group_name).prepare(clips, settings)
    return fit_method_group(clips, replace(group, describe_models=lambda _: {}), folds)[0]["outputs"]


def build_sequence_names(subjects):
    """Return a UNBC sequence name for each element of `subjects`."""
    return [f"aa{subject:03}t{index}aaaff" for index, subject in enumerate(subjects)]


def write_unbc_archive(directory, sequences, vas, subjects):
    """Write the UNBC archive's layout, with a landmark file for each frame, and return `directory`."""
    for sequence, score, subject, name in zip(sequences, vas, subjects, build_sequence_names(subjects), strict=True):
        subject_name = f"{subject:03}-aa{subject:03}"
        landmark_directory = directory / "AAM_landmarks" / subject_name / name
        landmark_directory.mkdir(parents=True)
        for frame_number, landmarks in enumerate(sequence, start=1):
            np.savetxt(landmark_directory / f"{name}{frame_number:03}_aam.txt", landmarks, "%16.7e", newline="\r\n")
        for scale, value in (("VAS", score), ("OPR", 1)):
            label_directory = directory / "Sequence_Labels" / scale / subject_name
            label_directory.mkdir(parents=True, exist_ok=True)
            (label_directory / f"{name}.txt").write_text(f"   {value:.7e}\n")
    return directory


def write_unbc_tables(directory, sequences, vas, subjects, **csv_options):
    """Write sequence.csv and coords.csv with the `csv_options` of `DataFrame.to_csv`, and return `directory`."""
    directory.mkdir(parents=True, exist_ok=True)
    names = [f"['{name}']" for name in build_sequence_names(subjects)]
    frame_counts = [len(sequence) for sequence in sequences]
    listing = pd.DataFrame({"sequence_name": names, "VAS": vas, "num_frames": frame_counts})
    listing.to_csv(directory / "sequence.csv", index=False, **csv_options)
    column_count = 2 * LANDMARK_COUNT
    values = np.vstack(sequences).transpose(0, 2, 1).reshape(-1, column_count)
    coordinates = pd.DataFrame(values, columns=range(1, column_count + 1))
    coordinates.insert(0, 0, np.arange(len(vas)).repeat(frame_counts))
    coordinates.to_csv(directory / "coords.csv", **csv_options)
    return directory
