"""The list of measures. Table columns, units, track datasets, previews and the cache key derive from it."""

from collections.abc import Iterable

from faceflow.errors import InputError
from faceflow.measures.blendshapes import Blendshapes
from faceflow.measures.head_pose import HeadPose
from faceflow.measures.interface import FrameMeasure

# In the order of the table's columns.
MEASURES: tuple[FrameMeasure, ...] = (
    HeadPose(),
    Blendshapes(),
)


def select_measures(names: Iterable[str] | None = None) -> tuple[FrameMeasure, ...]:
    """Return the measures with these `names` in registry order, or all for None.

    Raise an InputError for a name that is not registered.
    """
    if names is None:
        return MEASURES
    requested_names = list(names)
    registered_names = [measure.name for measure in MEASURES]
    unknown_names = [name for name in requested_names if name not in registered_names]
    if unknown_names:
        raise InputError(f"measures must be among {registered_names}, not {unknown_names}")
    return tuple(measure for measure in MEASURES if measure.name in requested_names)
