"""The versions in the cache keys of a recording's files. Planning imports this module, so it must stay light.

Increment a version whenever the same input and settings give other output. The golden-output tests
(tests/unit/tracking/test_golden_outputs.py) fail until you do.
"""

from collections.abc import Iterable

from faceflow.measures.registry import select_measures

TRACKING_VERSION = 1  # decoding, detection, landmarks, identity and crops; each measure has a version of its own
FLOW_VERSION = 1


def get_tracking_version(measure_names: Iterable[str] | None = None) -> str:
    """Return TRACKING_VERSION with the versions of `measure_names` (None for all), as in `1,pose=1,blendshapes=1`."""
    measure_versions = [f"{measure.name}={measure.version}" for measure in select_measures(measure_names)]
    return ",".join([str(TRACKING_VERSION), *measure_versions])
