"""Run MediaPipe's Face Landmarker in video mode. Use a separate environment, under `unshare -n`.

The arguments are the model, a video, and the .npz file to write. Decoding and conversion to RGB are not timed.
"""

import sys
import time

import av
import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision


def main(model_path: str, video_path: str, output_path: str) -> None:
    options = vision.FaceLandmarkerOptions(
        BaseOptions(model_path),
        vision.RunningMode.VIDEO,
        output_face_blendshapes=True,
        output_facial_transformation_matrixes=True,
    )
    seconds = 0.0
    blendshape_names = []
    arrays = {"frames": [], "landmarks": [], "blendshapes": [], "rotations": []}
    with vision.FaceLandmarker.create_from_options(options) as landmarker, av.open(video_path) as container:
        for frame_index, frame in enumerate(container.decode(video=0)):
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, np.ascontiguousarray(frame.to_ndarray(format="rgb24")))
            start_time = time.perf_counter()
            result = landmarker.detect_for_video(image, round(1000 * frame.time))
            seconds += time.perf_counter() - start_time
            if not result.face_landmarks:
                continue
            landmarks = [(point.x * frame.width, point.y * frame.height) for point in result.face_landmarks[0]]
            arrays["frames"].append(frame_index)
            arrays["landmarks"].append(landmarks)
            arrays["blendshapes"].append([blendshape.score for blendshape in result.face_blendshapes[0]])
            arrays["rotations"].append(result.facial_transformation_matrixes[0][:3, :3])
            blendshape_names = [blendshape.category_name for blendshape in result.face_blendshapes[0]]
    np.savez(output_path, seconds=seconds, names=blendshape_names, **arrays)


if __name__ == "__main__":
    main(*sys.argv[1:])
