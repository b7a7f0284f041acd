"""Build the video table of a deepfake study without any files."""

from faceflow.datasets.deepfake_videos import build_video_record
from faceflow.studies.deepfake.videos import build_video_table


def build_swap_table(pairs, manipulations=("",)):
    """Return one real video of each subject in `pairs`, and one fake of each pair for each of `manipulations`."""
    subjects = sorted({subject for pair in pairs for subject in pair})
    rows = [build_video_record(str(subject), "real") for subject in subjects]
    for subject, source_subject in pairs:
        rows += [build_video_record(str(subject), "fake", str(source_subject), name) for name in manipulations]
    return build_video_table(rows)
