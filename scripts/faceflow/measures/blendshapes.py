"""The 51 ARKit blendshapes, from the blendshape network of MediaPipe's Face Landmarker."""

import numpy as np
from numpy.typing import NDArray

from faceflow.channels import BLENDSHAPE_CHANNELS
from faceflow.measures.interface import FaceBatch, FrameMeasure

BLENDSHAPE_NETWORK = "face_blendshapes.tflite"
# The network's input: indices into the face mesh.
_INPUT_LANDMARKS = np.array([
    0, 1, 4, 5, 6, 7, 8, 10, 13, 14, 17, 21, 33, 37, 39, 40, 46, 52, 53, 54, 55, 58, 61, 63, 65, 66, 67, 70, 78, 80,
    81, 82, 84, 87, 88, 91, 93, 95, 103, 105, 107, 109, 127, 132, 133, 136, 144, 145, 146, 148, 149, 150, 152, 153,
    154, 155, 157, 158, 159, 160, 161, 162, 163, 168, 172, 173, 176, 178, 181, 185, 191, 195, 197, 234, 246, 249, 251,
    263, 267, 269, 270, 276, 282, 283, 284, 285, 288, 291, 293, 295, 296, 297, 300, 308, 310, 311, 312, 314, 317, 318,
    321, 323, 324, 332, 334, 336, 338, 356, 361, 362, 365, 373, 374, 375, 377, 378, 379, 380, 381, 382, 384, 385, 386,
    387, 388, 389, 390, 397, 398, 400, 402, 405, 409, 415, 454, 466, 468, 469, 470, 471, 472, 473, 474, 475, 476, 477,
])  # fmt: skip


class Blendshapes(FrameMeasure):
    """The coefficient of each blendshape, in alphabetical order."""

    name = "blendshapes"
    version = 1
    channels = BLENDSHAPE_CHANNELS
    allows_interpolation = True

    def compute_values(self, faces: FaceBatch) -> NDArray[np.floating]:
        """Return the coefficients from 0 to 1, shape (face_count, 51)."""
        network = faces.load_network(BLENDSHAPE_NETWORK)
        coefficients = np.array([network(landmarks[_INPUT_LANDMARKS, :2])[0] for landmarks in faces.landmarks])
        return coefficients[:, 1:]  # the network's first output is `_neutral`

    def get_preview_curves(self) -> dict[str, tuple[str, ...]]:
        """Return five common movements, each averaged over both sides."""
        return {
            "blink": ("eyeBlinkLeft", "eyeBlinkRight"),
            "brows up": ("browInnerUp", "browOuterUpLeft", "browOuterUpRight"),
            "brows down": ("browDownLeft", "browDownRight"),
            "smile": ("mouthSmileLeft", "mouthSmileRight"),
            "jaw open": ("jawOpen",),
        }
