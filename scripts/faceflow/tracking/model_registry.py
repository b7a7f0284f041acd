"""Locate the face model: the user's copy, or one download that is cached for all their projects."""

import shutil
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from faceflow.errors import InputError, format_error
from faceflow.measures.blendshapes import BLENDSHAPE_NETWORK
from faceflow.storage import write_atomically

MODEL_FILENAME = "face_landmarker.task"
MODEL_URL = (
    f"https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/{MODEL_FILENAME}"
)
MODEL_SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"
DOWNLOAD_TIMEOUT_SECONDS = 20
DETECTOR_NETWORK = "face_detector.tflite"
LANDMARK_NETWORK = "face_landmarks_detector.tflite"


def copy_model(output_path: Path, user_path: str | Path | None) -> None:
    """Copy the model that `resolve_model_path` returns for `user_path` to `output_path`."""
    model_path = resolve_model_path(user_path)
    with write_atomically(output_path) as partial_path:
        shutil.copyfile(model_path, partial_path)


def resolve_model_path(user_path: str | Path | None, setting_name: str = "faces.model") -> Path:
    """Return `user_path` after checking its content, or the cached model if `user_path` is None or empty.

    `setting_name` is how error messages refer to `user_path`.
    """
    if not user_path:
        return fetch_model(setting_name=setting_name)
    model_path = Path(user_path).expanduser()
    try:
        with ZipFile(model_path) as archive:
            for filename in (DETECTOR_NETWORK, LANDMARK_NETWORK, BLENDSHAPE_NETWORK):
                archive.read(filename)  # verifies the CRC
    except (OSError, KeyError, BadZipFile, zlib.error) as error:
        reason = f"{setting_name} must be a complete copy of {MODEL_FILENAME} ({error})"
        raise InputError(format_error(model_path, reason)) from error
    return model_path


def fetch_model(url: str = MODEL_URL, sha256: str = MODEL_SHA256, setting_name: str = "faces.model") -> Path:
    """Return the model's path in the user's cache, after downloading it if it is absent or its SHA-256 differs."""
    import pooch  # slow to import, and tracking jobs do not need it

    cache_directory = pooch.os_cache("faceflow")
    model_path = cache_directory / MODEL_FILENAME
    advice = f"Get {url} on any machine, and put it at {model_path}, or anywhere with {setting_name} set to it"
    downloader = pooch.HTTPDownloader(timeout=DOWNLOAD_TIMEOUT_SECONDS)
    try:
        pooch.retrieve(url, f"sha256:{sha256}", MODEL_FILENAME, cache_directory, downloader=downloader)
    except OSError as error:
        raise InputError(f"the face model could not be downloaded ({error}). {advice}") from error
    except ValueError as error:
        raise InputError(f"the download of the face model does not have the SHA-256 {sha256}. {advice}") from error
    return model_path
