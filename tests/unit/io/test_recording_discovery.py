"""Finding recordings in a directory tree."""

import pytest

from faceflow.errors import InputError
from faceflow.io.clip_discovery import find_clips
from faceflow.io.discovery import find_recordings


def create_files(root, *relative_paths):
    for relative_path in relative_paths:
        path = root / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def test_linked_directories_are_read_once_and_cycles_terminate(tmp_path):
    create_files(tmp_path, "videos/real/a.mp4", "disk/day2/b.mp4", "disk/other/c.mp4", "d.mp4")
    targets_by_link = {
        "videos/alias": "videos/real",
        "videos/day2": "disk/day2",
        "videos/day2_again": "disk/day2",
        "videos/real/loop": "videos",
        "videos/up": ".",
        "disk/day2/up": "disk",
        "videos/self": "videos/self",
    }
    for link, target in targets_by_link.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert find_recordings(tmp_path / "videos") == [tmp_path / "videos/real/a.mp4", tmp_path / "videos/day2/b.mp4"]


def test_text_files_are_exports_only_where_there_is_no_other_table(tmp_path):
    create_files(tmp_path, "a/facereader.txt", "b/openface.csv", "b/notes.txt")
    assert [path.name for path in find_clips(tmp_path / "a")] == ["facereader.txt"]
    assert [path.name for path in find_clips(tmp_path / "b")] == ["openface.csv"]


def test_broken_directory_link_is_reported(tmp_path):
    (tmp_path / "day2").symlink_to(tmp_path / "unmounted")
    with pytest.raises(InputError, match=r"day2: the link's target .*unmounted does not exist"):
        find_recordings(tmp_path)
