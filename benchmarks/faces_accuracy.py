"""Compare the tracker with MediaPipe on real clips, and measure how much of an injected 100 ms movement it retains."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from video_setup import create_argument_parser, run_mediapipe, run_tracker  # isort: skip  (it limits the threads)

import numpy as np
import pandas as pd

from faceflow.simulation.drawn_face import write_video
from faceflow.simulation.warping import add_sensor_noise, build_displacement_field, warp_image
from faceflow.tracking import mesh
from faceflow.tracking.face import Face
from real_frames import BROW_LANDMARKS, read_rgb_frames

# A blendshape counts as moving if the standard deviation of MediaPipe's values exceeds the threshold.
MOVEMENT_THRESHOLDS = (0.02, 0.05)
NOSE_TIP_LANDMARK = 1
IRIS_LANDMARKS = [468, 473]
INNER_EYE_CORNER_LANDMARKS = [133, 362]
BROW_RAISE_AMPLITUDES = (0.01, 0.02, 0.04)  # in face sizes
BROW_RAISE_PROFILE = {-1: 0.25, 0: 1, 1: 0.25}  # the relative amplitude by frames from the apex


def compare_with_mediapipe(arguments: argparse.Namespace, clip_paths: list[Path]) -> None:
    """Print the landmarks' distance from MediaPipe's, and the correlation of the moving blendshapes."""
    model = mesh.MeshModel(arguments.model)
    rows = {}
    pooled_correlations = {threshold: [] for threshold in MOVEMENT_THRESHOLDS}
    for clip_path in clip_paths:
        peer = run_mediapipe(arguments, clip_path)
        # Of two faces, track the one that MediaPipe selected.
        frame_width = read_rgb_frames(clip_path, 1)[0].shape[1]
        selector = "left" if peer["landmarks"][-1, NOSE_TIP_LANDMARK, 0] < frame_width / 2 else "right"
        faces, _ = run_tracker(model, clip_path, selector)
        is_tracked_by_both = [faces[frame_index] is not None for frame_index in peer["frames"]]
        measures = [faces[frame_index].measures for frame_index in peer["frames"][is_tracked_by_both]]
        landmarks = np.array([values["landmarks"][:, :2] for values in measures])
        blendshapes = np.array([values["blendshapes"] for values in measures])
        peer_landmarks = peer["landmarks"][is_tracked_by_both]
        peer_blendshapes = peer["blendshapes"][is_tracked_by_both, 1:]

        distances = np.linalg.norm(landmarks - peer_landmarks, axis=2).mean(axis=1)
        iris_offsets = peer_landmarks[:, IRIS_LANDMARKS[0]] - peer_landmarks[:, IRIS_LANDMARKS[1]]
        interocular_distances = np.linalg.norm(iris_offsets, axis=1)
        correlations = pd.DataFrame(blendshapes).corrwith(pd.DataFrame(peer_blendshapes))
        row = {
            "frames": len(measures),
            "eyes_px": interocular_distances.mean(),
            "distance_%": 100 * np.mean(distances / interocular_distances),
        }
        for threshold in MOVEMENT_THRESHOLDS:
            moving_correlations = correlations[peer_blendshapes.std(axis=0) > threshold]
            pooled_correlations[threshold].extend(moving_correlations)
            row[f"moving_{threshold}"] = len(moving_correlations)
            row[f"median_r_{threshold}"] = moving_correlations.median()
        rows[clip_path.name] = row
    table = pd.DataFrame(rows).T
    print(table.round(3).to_string())
    print(f"Mean distance over clips: {table['distance_%'].mean():.2f}% of the distance between the eyes")
    for threshold, values in pooled_correlations.items():
        print(f"Median r of all {len(values)} curves with an SD over {threshold}: {np.median(values):.3f}")


def measure_brief_movements(arguments: argparse.Namespace, clip_paths: list[Path]) -> None:
    """Print the retained fraction of a three-frame brow raise. The reference has no interpolation and no damping."""
    model = mesh.MeshModel(arguments.model)
    rng = np.random.default_rng(0)
    rows = []
    for clip_path in clip_paths:
        images = read_rgb_frames(clip_path, 200)
        faces, _ = run_tracker(model, clip_path)
        apex_frames = np.arange(7, len(images) - 3, 13)
        for amplitude in BROW_RAISE_AMPLITUDES:
            injected_images = inject_brow_raises(images, faces, apex_frames, amplitude)
            with TemporaryDirectory() as directory:
                video_path = Path(directory, "injected.mp4")
                write_video(video_path, (add_sensor_noise(image, rng) for image in injected_images), 30)
                rise = compute_mean_brow_rise(run_tracker(model, video_path)[0], apex_frames)
                with (
                    patch.object(mesh.MeshModel, "interpolation_tolerance", 0),
                    patch.object(mesh, "JITTER_SCALE", 1e-9),
                ):
                    reference_rise = compute_mean_brow_rise(run_tracker(model, video_path)[0], apex_frames)
            rows.append({"clip": clip_path.name, "fraction_of_face": amplitude, "retained": rise / reference_rise})
    print("The fraction of a 100 ms brow raise that is retained:")
    print(pd.DataFrame(rows).pivot(index="clip", columns="fraction_of_face", values="retained").round(2).to_string())


def inject_brow_raises(
    images: list[np.ndarray], faces: list[Face], apex_frames: np.ndarray, amplitude: float
) -> list[np.ndarray]:
    """Return `images` with both brows raised by `amplitude` face sizes at each of `apex_frames`."""
    injected_images = list(images)
    for apex_frame in apex_frames:
        for offset, relative_amplitude in BROW_RAISE_PROFILE.items():
            image = images[apex_frame + offset]
            face = faces[apex_frame + offset]
            face_pixels = abs(face.roi[1])
            shift = (0, -relative_amplitude * amplitude * face_pixels)
            brow_points = face.measures["landmarks"][BROW_LANDMARKS]
            field = build_displacement_field(image.shape, brow_points, shift, face_pixels / 14)
            injected_images[apex_frame + offset] = warp_image(image, field)
    return injected_images


def compute_mean_brow_rise(faces: list[Face], apex_frames: np.ndarray) -> float:
    """Return the brows' height at `apex_frames` above their height two frames before and after, in pixels."""
    landmark_y = np.array([face.measures["landmarks"][:, 1] for face in faces])
    heights = (landmark_y[:, INNER_EYE_CORNER_LANDMARKS] - landmark_y[:, BROW_LANDMARKS]).mean(axis=1)
    baselines = (heights[apex_frames - 2] + heights[apex_frames + 2]) / 2
    return float(np.mean(heights[apex_frames] - baselines))


def main() -> None:
    arguments = create_argument_parser(__doc__).parse_args()
    clip_paths = [*sorted((arguments.data / "clips").iterdir()), *sorted(arguments.data.rglob("*.flv"))]
    # MediaPipe rejects the AVI's timestamps; the MP4 of the same name has the same frames.
    clip_paths = [path for path in clip_paths if path.stem != "no_face" and path.suffix != ".avi"]
    if arguments.mediapipe:
        compare_with_mediapipe(arguments, clip_paths)
    measure_brief_movements(arguments, [path for path in clip_paths if path.suffix == ".mp4" or "NEU" in path.name])


if __name__ == "__main__":
    main()
