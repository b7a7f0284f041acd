"""Decode frames of real faces, into which benchmarks and tests inject known movements."""

from itertools import islice

import av

BROW_LANDMARKS = [105, 334]  # indices in the face mesh


def read_rgb_frames(path, count=None):
    """Return the first `count` frames of a video, or all of them, decoded independently of faceflow."""
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in islice(container.decode(video=0), count)]
