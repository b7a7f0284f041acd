"""faceflow: face-behaviour studies from recordings to reports.

`track_video` tracks a face in a video, and `load_track` reads a table that faceflow or another tracker wrote. Both
return a pandas DataFrame with one row for each frame, and raise `InputError` for invalid input.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["InputError", "__version__", "load_track", "track_video"]

if TYPE_CHECKING:
    from faceflow.api import InputError, load_track, track_video
else:
    # Every job of the workflow imports this package, so pandas is loaded only when the API is first used.

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("faceflow.api"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
