"""One frame, kept in the decoder's layout. Only the regions that are cropped are rotated and converted to RGB."""

from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np

from faceflow.geometry import Roi, compute_crop_transform, create_roi

# The luma coefficients of red and blue in each color space.
BT601 = (0.299, 0.114)
BT709 = (0.2126, 0.0722)
BT2020 = (0.2627, 0.0593)
MAX_SAMPLING_STEP = 1.9  # stored pixels between two samples; above it, the plane is downsampled first
MIN_PYRAMID_SIDE = 8
_WARP_FLAGS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


@dataclass(frozen=True)
class Frame:
    """Y, U and V planes of any resolution, and their mapping to the upright frame."""

    time: float  # seconds
    planes: tuple[np.ndarray, ...]
    size: tuple[int, int]  # width and height of the upright frame, in square pixels
    orientation: tuple[int, int, int, int] = (1, 0, 0, 1)  # row-major matrix from upright to stored directions
    is_full_range: bool = True
    luma_coefficients: tuple[float, float] = BT601
    is_missing: bool = False  # a placeholder that keeps the time of an absent or unreadable frame
    _luma_pyramid: list[np.ndarray] = field(default_factory=list, init=False)  # Y at 1/2, 1/4, ... of its size

    @property
    def bounding_roi(self) -> Roi:
        """The smallest ROI that contains the frame."""
        return create_roi(complex(*self.size) / 2, max(self.size))

    def crop_grayscale(self, roi: Roi, size: tuple[int, int]) -> np.ndarray:
        """Return a uint8 crop of shape (height, width) for `size` (width, height), as wide as `roi`.

        A large region is downsampled by averaging, which also reduces its noise.
        """
        luma = self.planes[0]
        transform = _compute_plane_transform(self.size, self.orientation, luma.shape)
        transform = transform @ compute_crop_transform(roi, size)
        sampling_step = abs(roi[1]) / size[0] * min(luma.shape) / min(self.size)
        level = 0
        while sampling_step > MAX_SAMPLING_STEP * 2**level and min(luma.shape) > MIN_PYRAMID_SIDE:
            if level == len(self._luma_pyramid):
                self._luma_pyramid.append(_downsample_plane(luma))
            luma = self._luma_pyramid[level]
            level += 1
        transform[:, 2] += 0.5 - 2**level / 2
        crop = cv2.warpAffine(luma, transform / 2**level, size, flags=_WARP_FLAGS, borderMode=cv2.BORDER_REPLICATE)
        if self.is_full_range:
            return crop
        return cv2.addWeighted(crop, 255 / 219, crop, 0, -16 * 255 / 219)  # limited range is 16 to 235

    def crop_rgb(self, roi: Roi, size: tuple[int, int], border_mode: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        """Return a uint8 crop of shape (height, width, 3) for `size` (width, height), as wide as `roi`.

        With `border_mode=cv2.BORDER_CONSTANT`, pixels outside the frame are black.
        """
        crop_transform = compute_crop_transform(roi, size)
        plane_crops = []
        for plane, black_level in zip(self.planes, _get_black_levels(self.is_full_range), strict=True):
            transform = _compute_plane_transform(self.size, self.orientation, plane.shape) @ crop_transform
            plane_crop = cv2.warpAffine(
                plane, transform, size, flags=_WARP_FLAGS, borderMode=border_mode, borderValue=(black_level,)
            )
            plane_crops.append(plane_crop)
        return cv2.transform(cv2.merge(plane_crops), _compute_rgb_matrix(self.luma_coefficients, self.is_full_range))


def _downsample_plane(plane: np.ndarray) -> np.ndarray:
    """Return the means of 2 x 2 blocks. An odd last row or column is dropped."""
    height, width = plane.shape
    even_plane = plane[: height // 2 * 2, : width // 2 * 2]
    return cv2.resize(even_plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _get_black_levels(is_full_range: bool) -> tuple[int, int, int]:
    """Return Y, U and V of black."""
    return (0 if is_full_range else 16, 128, 128)


@cache
def _compute_plane_transform(
    frame_size: tuple[int, int], orientation: tuple[int, ...], plane_shape: tuple[int, int]
) -> np.ndarray:
    """Return the affine matrix, shape (2, 3), from upright frame coordinates to a plane's column and row."""
    plane_size = np.array(plane_shape[::-1])
    linear = plane_size[:, None] * np.reshape(orientation, (2, 2)) / frame_size
    return np.column_stack([linear, (plane_size - 1 - linear @ frame_size) / 2])


@cache
def _compute_rgb_matrix(luma_coefficients: tuple[float, float], is_full_range: bool) -> np.ndarray:
    """Return the affine matrix, shape (3, 4), from YUV to RGB."""
    red, blue = luma_coefficients
    green = 1 - red - blue
    chroma = 2 * np.array([[0, 1 - red], [-blue * (1 - blue) / green, -red * (1 - red) / green], [1 - blue, 0]])
    range_scale = 1 if is_full_range else 255 / np.array([219, 224, 224])
    linear = np.column_stack([np.ones(3), chroma]) * range_scale
    return np.column_stack([linear, -linear @ _get_black_levels(is_full_range)])
