"""Plan the times and kinds of a simulated subject's facial movements."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# Each movement's centre, in pixels from the centre of the drawn face, and its direction, as x + iy. Side -1 mirrors
# both. `plan_movements` relies on the order: two movements of the brows, then two of the mouth.
MOVEMENT_VECTORS = {
    "brow raise": (25 - 29j, -1j),
    "frown": (13 - 29j, -0.6 + 0.8j),
    "smile": (19 + 42j, 0.7 - 0.7j),
    "corners down": (19 + 42j, 1j),
}
MIN_REST_SECONDS = 0.5
END_MARGIN_SECONDS = 0.4
MACRO_SECONDS = (0.9, 1.6)
MICRO_SECONDS = (0.25, 0.45)
MACRO_AMPLITUDE_SCALE = 1.5


@dataclass(frozen=True)
class MovementProfile:
    """The distribution of one subject's movements."""

    rest_seconds: float = 1.4  # the mean interval between movements
    macro_fraction: float = 0.3
    mouth_fraction: float = 0.5
    unilateral_fraction: float = 0.2
    amplitude_pixels: float = 4.0


def plan_movements(rng: np.random.Generator, seconds: float, profile: MovementProfile) -> list[dict[str, Any]]:
    """Return the movements of a video of `seconds`.

    Each has an `onset` and a `duration` in seconds, a key of MOVEMENT_VECTORS as `pull`, its amplitude as `pixels`,
    and the `sides` of the face (-1, 1 or both).
    """
    movements: list[dict[str, Any]] = []
    end = 0.0
    while True:
        mean_extra_rest = max(profile.rest_seconds - MIN_REST_SECONDS, 0.1)
        onset = end + MIN_REST_SECONDS + rng.gamma(2, mean_extra_rest / 2)
        is_macro = rng.random() < profile.macro_fraction
        duration = rng.uniform(*(MACRO_SECONDS if is_macro else MICRO_SECONDS))
        end = onset + duration
        if end > seconds - END_MARGIN_SECONDS:
            return movements

        first_index = 2 if rng.random() < profile.mouth_fraction else 0
        movement_name = list(MOVEMENT_VECTORS)[first_index + rng.integers(2)]
        is_unilateral = rng.random() < profile.unilateral_fraction
        sides = [int(rng.choice([-1, 1]))] if is_unilateral else [-1, 1]
        amplitude = profile.amplitude_pixels * rng.uniform(0.7, 1.3)
        if is_macro:
            amplitude *= MACRO_AMPLITUDE_SCALE
        movements.append(
            {
                "onset": round(onset, 3),
                "duration": round(duration, 3),
                "pull": movement_name,
                "pixels": round(amplitude, 2),
                "sides": sides,
            }
        )
