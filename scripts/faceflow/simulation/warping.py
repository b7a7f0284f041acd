"""Inject known displacements and sensor noise into images."""

from functools import cache
from typing import Any

import cv2
import numpy as np


@cache
def get_pixel_grid(height: int, width: int) -> np.ndarray:
    """Return each pixel's x and y, shape (height, width, 2). The array is cached and must not be modified."""
    row_indices, column_indices = np.indices((height, width), np.float32)
    return np.stack([column_indices, row_indices], axis=-1)


def build_displacement_field(shape: tuple[int, ...], centres: Any, shift: Any, radius: float) -> np.ndarray:
    """Return a field, shape (height, width, 2), that moves each of `centres` by `shift` pixels in x and y.

    The displacement falls off as a Gaussian with a standard deviation of `radius` pixels. `shape` is the image's.
    """
    grid = get_pixel_grid(*shape[:2])
    squared_distances = np.array([((grid - centre[:2]) ** 2).sum(axis=2) for centre in centres])
    weights = np.exp(-squared_distances / (2 * radius**2)).sum(axis=0)
    return (weights[..., None] * shift).astype(np.float32)


def warp_image(image: np.ndarray, field: np.ndarray) -> np.ndarray:
    """Move the content of `image` by about `field`. The flow from the result to `image` is exactly `-field`."""
    source_coordinates = get_pixel_grid(*image.shape[:2]) - field.astype(np.float32, copy=False)
    return cv2.remap(image, source_coordinates, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def add_sensor_noise(image: np.ndarray, rng: np.random.Generator, standard_deviation: float = 2.0) -> np.ndarray:
    """Return the uint8 `image` with Gaussian noise of `standard_deviation` gray levels.

    The noise is a random slice of one cached sample, which is much faster than sampling for each image.
    """
    noise_buffer = _get_noise_buffer(2 * image.size, standard_deviation)
    offset = rng.integers(image.size)
    noise = noise_buffer[offset : offset + image.size].reshape(image.shape)
    return cv2.add(image, noise, dtype=cv2.CV_8U)


@cache
def _get_noise_buffer(size: int, standard_deviation: float) -> np.ndarray:
    unit_noise = np.random.default_rng(0).standard_normal(size, np.float32)
    return np.rint(standard_deviation * unit_noise).astype(np.int16)
