"""Write directories in the layouts of Celeb-DF and FaceForensics++."""

import json


def create_empty_file(path, *_):
    """Create `path` and its parents. It can serve as `write_video`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


def _get_celeb_df_path(subject, source_subject):
    if source_subject:
        return f"Celeb-synthesis/id{subject}_id{source_subject}_0000.mp4"
    return f"Celeb-real/id{subject}_0000.mp4"


def _get_faceforensics_path(subject, source_subject):
    if source_subject:
        method = "Deepfakes" if subject % 2 else "Face2Face"
        return f"manipulated_sequences/{method}/c23/videos/{subject:03}_{source_subject:03}.mp4"
    return f"original_sequences/youtube/c23/videos/{subject:03}.mp4"


def write_deepfake_dataset(directory, layout, write_video, subject_count=4):
    """Write a real and a fake video of each subject, and the list of test videos.

    Subjects are numbered from 1 and swapped in pairs. `write_video` takes the path, the subject and `is_fake`.
    """
    get_path = {"celeb-df": _get_celeb_df_path, "faceforensics": _get_faceforensics_path}[layout]
    for subject in range(1, subject_count + 1):
        partner = subject + 1 if subject % 2 else subject - 1
        for source_subject in (None, partner):
            path = directory / get_path(subject, source_subject)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_video(path, subject, source_subject is not None)
    if layout == "celeb-df":
        test_list = "1 Celeb-real/id1_0000.mp4\r\n0 Celeb-synthesis/id3_id4_0000.mp4"
        (directory / "List_of_testing_videos.txt").write_text(test_list)
    else:
        (directory / "splits").mkdir()
        (directory / "splits" / "test.json").write_text(json.dumps([["003", "004"]]))
    return directory
