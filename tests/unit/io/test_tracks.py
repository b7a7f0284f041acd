"""`load_track` and `read_track` on faceflow's own files and on other trackers' exports."""

import h5py
import numpy as np
import pandas as pd
import pytest

from faceflow import storage
from faceflow.channels import BLENDSHAPES, POSE_AXES
from faceflow.errors import InputError
from faceflow.io import tracks
from faceflow.io.exports import TrackOptions
from faceflow.io.landmarks import LANDMARK_INDICES
from faceflow.io.tracks import load_track, read_stored_track, read_track
from support.lab_files import write_rows

BOX_COLUMNS = ["x", "y", "width", "height"]
TABLE_COLUMNS = ["frame", "time", "tracked", *BOX_COLUMNS, *POSE_AXES, *BLENDSHAPES]
FRAME_COUNT = 12
UNTRACKED_ROW = 4


@pytest.fixture
def arrays():
    """Return the data sets of a stored track in which every second frame was analysed."""
    rng = np.random.default_rng(0)
    shapes = {"box": (4,), "pose": (3,), "blendshapes": (len(BLENDSHAPES),), "landmarks": (478, 3)}
    measures = {name: rng.random((FRAME_COUNT, *shape), np.float32) for name, shape in shapes.items()}
    for values in measures.values():
        values[UNTRACKED_ROW] = np.nan
    rows = np.arange(FRAME_COUNT)
    return {"time": rows / 10, "frame": 2 * rows, "tracked": (rows != UNTRACKED_ROW).astype(np.uint8), **measures}


@pytest.fixture
def face_table(arrays):
    """Return the table of the same track."""
    values = np.hstack([arrays["box"], arrays["pose"], arrays["blendshapes"]]).astype(float)
    table = pd.DataFrame({name: arrays[name] for name in ("frame", "time", "tracked")}).astype({"tracked": int})
    return table.join(pd.DataFrame(values, columns=TABLE_COLUMNS[3:]))


def write_stored_track(path, arrays, **channel_names):
    """Write `arrays` in format 1. `channel_names` gives the `names` attribute of further data sets."""
    with storage.create_hdf5(path) as file:
        storage.write_tree(file, arrays | {"simulated": False})
        file["box"].attrs["picture_size"] = [640, 480]
        for dataset_name, names in ({"blendshapes": BLENDSHAPES} | channel_names).items():
            if dataset_name in file:
                file[dataset_name].attrs["names"] = names
    return path


@pytest.mark.parametrize("variant", ["mesh", "haar", "simulated", "extra measure", "one frame"])
def test_faceflow_table_loads_exactly_as_written(tmp_path, face_table, variant):
    expected = {
        "mesh": face_table,
        "haar": face_table.assign(**dict.fromkeys([*POSE_AXES, *BLENDSHAPES], np.nan)),
        "simulated": face_table.assign(simulated=True),
        "extra measure": face_table.assign(mouth_width=0.5, confidence=0.9),
        "one frame": face_table[:1],
    }[variant].round(4)
    expected.to_csv(tmp_path / "face.csv", index=False)
    pd.testing.assert_frame_equal(load_track(str(tmp_path / "face.csv")), expected, check_exact=True)
    assert [path.name for path in tmp_path.iterdir()] == ["face.csv"]


@pytest.mark.parametrize("omitted_columns", [POSE_AXES, BLENDSHAPES, (*POSE_AXES, *BLENDSHAPES)])
def test_faceflow_table_with_omitted_measures_loads_with_empty_columns(tmp_path, face_table, omitted_columns):
    face_table.drop(columns=list(omitted_columns)).to_csv(tmp_path / "face.csv", index=False)
    table = load_track(tmp_path / "face.csv")
    pd.testing.assert_frame_equal(table, face_table.assign(**dict.fromkeys(omitted_columns, np.nan)))
    assert table.attrs == {"tracker": "faceflow", "notes": []}


def test_faceflow_table_with_edited_header_and_remarks_gives_the_same_columns(tmp_path, face_table):
    face_table.rename(columns=str.upper).assign(Remarks="checked").to_csv(tmp_path / "face.csv", index=False)
    table = load_track(tmp_path / "face.csv")
    pd.testing.assert_frame_equal(table, face_table)
    assert table.attrs["notes"] == ["the text column Remarks"]


def test_stored_track_loads_as_its_table(tmp_path, arrays, face_table):
    table = load_track(write_stored_track(tmp_path / "face.h5", arrays))
    pd.testing.assert_frame_equal(table, face_table, check_exact=True)


def test_stored_measures_with_names_become_channels(tmp_path, arrays):
    arrays["gaze"] = np.ones((FRAME_COUNT, 2), np.float32)
    path = write_stored_track(tmp_path / "face.h5", arrays, gaze=("gaze_yaw", "gaze_pitch"), pose=POSE_AXES)
    assert read_track(path).channels == (*BLENDSHAPES, "gaze_yaw", "gaze_pitch")
    assert read_track(path, TrackOptions(channels=("jawOpen",))).channels == ("jawOpen",)
    with pytest.raises(InputError, match="names AU12, which it lacks"):
        read_track(path, TrackOptions(channels=("AU12",)))


def test_stored_track_gives_the_66_landmarks(tmp_path, arrays):
    track = read_track(write_stored_track(tmp_path / "face.h5", arrays), TrackOptions(landmarks=True))
    np.testing.assert_array_equal(track.landmarks, arrays["landmarks"][:, LANDMARK_INDICES[478], :2])
    assert (track.source_landmark_count, track.frame_size) == (478, (640, 480))


@pytest.mark.parametrize("frames", [slice(None), slice(2, 9), slice(0), np.array([0, 1, 2, 3, 7, 10, 11])])
def test_stored_track_reads_only_the_selected_frames(tmp_path, monkeypatch, arrays, frames):
    monkeypatch.setattr(tracks, "LANDMARK_CHUNK_SIZE", 3)
    track = read_stored_track(write_stored_track(tmp_path / "face.h5", arrays), frames=frames, landmark_indices=[9, 2])
    np.testing.assert_array_equal(track.time, arrays["time"][frames])
    np.testing.assert_array_equal(track.values, arrays["blendshapes"][frames])
    np.testing.assert_array_equal(track.landmarks, arrays["landmarks"][frames][:, [9, 2]])


def test_stored_haar_track_has_only_boxes(tmp_path, arrays):
    haar_arrays = {name: arrays[name] for name in ("time", "frame", "tracked", "box")}
    path = write_stored_track(tmp_path / "face.h5", haar_arrays)
    track = read_stored_track(path, landmark_indices=[0])
    assert (track.channels, track.pose, track.landmarks) == ((), None, None)
    assert list(load_track(path)) == TABLE_COLUMNS
    with pytest.raises(InputError, match="has no landmarks"):
        read_track(path, TrackOptions(landmarks=True))


def test_export_keeps_untracked_frames_as_empty_rows(tmp_path):
    rows = [
        {"frame": frame, "timestamp": (frame - 1) / 25, "success": int(frame != 2), "pose_Rx": 0.1, "AU12_r": 2.5}
        for frame in (1, 2, 3)
    ]
    table = load_track(write_rows(tmp_path / "face.csv", rows))
    assert list(table) == [*TABLE_COLUMNS, "AU12"]
    assert table[["frame", "time", "tracked"]].to_numpy().tolist() == [[0, 0, 1], [1, 0.04, 0], [2, 0.08, 1]]
    np.testing.assert_allclose(table[["AU12", "pitch"]], [[0.5, -5.7296], [np.nan] * 2, [0.5, -5.7296]], atol=1e-4)
    assert table[[*BOX_COLUMNS, *BLENDSHAPES]].isna().all(axis=None)


def test_face_id_selects_one_face(tmp_path):
    rows = [
        {"frame": frame + 1, "face_id": face_id, "timestamp": frame / 25, "success": 1, "AU12_r": 5 * face_id}
        for frame in range(3)
        for face_id in (0, 1)
    ]
    path = write_rows(tmp_path / "face.csv", rows)
    table = load_track(path, face_id=1)
    assert table["AU12"].tolist() == [1, 1, 1]
    assert table.attrs == {"tracker": "OpenFace", "notes": ["rows of other faces"]}
    with pytest.raises(InputError, match=r"the faces 0, 1; .* load_track's face_id"):
        load_track(path)
    with pytest.raises(InputError, match="there is no face_id 7"):
        load_track(path, face_id=7)


@pytest.mark.parametrize(
    ("name", "fps", "tracker", "frame_count", "tracked_count", "channel"),
    [
        ("openface1.csv", 30, "OpenFace", 100, 100, "AU12"),
        ("openface2.csv", None, "OpenFace", 200, 200, "AU12"),
        ("posed_expressions_openface.csv", None, "OpenFace", 1121, 928, "AU12"),
        ("py-feat.csv", 25, "py-feat", 40, 40, "AU12"),
        ("py-feat_2.csv", 25, "py-feat", 5, 5, "jawOpen"),
        ("live_link_face.csv", None, "Live Link Face", 1100, 1100, "jawOpen"),
        ("imotions.txt", None, "iMotions FACET", 120, 100, "AU12"),
        ("facereader.txt", None, "FaceReader", 300, 256, "Happy"),
    ],
)
def test_real_export_loads_with_the_standard_columns(shared, name, fps, tracker, frame_count, tracked_count, channel):
    table = load_track(shared / "data/exports" / name, fps=fps)
    assert list(table)[: len(TABLE_COLUMNS)] == TABLE_COLUMNS
    assert (table.attrs["tracker"], len(table), table["tracked"].sum()) == (tracker, frame_count, tracked_count)
    assert table["frame"][0] == 0
    assert table["time"].is_monotonic_increasing
    assert table[channel].between(0, 1).tolist() == (table["tracked"] == 1).tolist()


def test_real_py_feat_export_gives_its_boxes(shared):
    path = shared / "data/exports/py-feat.csv"
    expected = pd.read_csv(path)[["FaceRectX", "FaceRectY", "FaceRectWidth", "FaceRectHeight"]]
    np.testing.assert_allclose(load_track(path, fps=25)[BOX_COLUMNS], expected)


@pytest.mark.parametrize(
    ("name", "text", "options", "expected_message"),
    [
        ("absent.csv", None, {}, r"absent\.csv: no such file"),
        ("absent.h5", None, {}, r"absent\.h5: no such file"),
        pytest.param("a" * 300 + ".h5", None, {}, "no such file", id="overlong name"),
        ("", None, {}, "is a directory"),
        ("face.mp4", "", {}, r"is a video.*track_video"),
        ("face.h5", "time,jawOpen\n", {}, r"face\.h5"),
        ("events.csv", "onset,duration\n1,2\n", {}, "no header with a time"),
        ("face.csv", "frame,AU12\n0,1\n1,1\n", {}, "load_track's fps"),
        ("face.csv", "frame,AU12\n0,1\n1,1\n", {"fps": -5}, "fps must be a number between 1 and 500, not -5"),
        ("face.csv", "frame,AU12\n0,1\n1,1\n", {"fps": "30"}, "fps must be a number .* not '30'"),
        ("face.csv", "frame,AU12\n0,1\n1,1\n", {"fps": np.nan}, "fps must be a number .* not nan"),
        ("face.csv", "time,AU12\n0,1\n1,1\n", {"face_id": "left"}, "face_id must be a number, not 'left'"),
    ],
)
def test_invalid_input_raises_input_error(tmp_path, name, text, options, expected_message):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=expected_message):
        load_track(tmp_path / name, **options)


def test_other_hdf5_files_raise_input_error(tmp_path):
    storage.save_tree(tmp_path / "crops.h5", {"time": np.zeros(2)})
    with pytest.raises(InputError, match="not a track: it has no frame"):
        load_track(tmp_path / "crops.h5")
    h5py.File(tmp_path / "foreign.h5", "w").close()
    with pytest.raises(InputError, match=r"foreign\.h5: the file is not a track"):
        load_track(tmp_path / "foreign.h5")


def test_path_of_another_type_raises_input_error():
    with pytest.raises(InputError, match="path must be a str or a Path, not DataFrame"):
        load_track(pd.DataFrame())
