"""Simulate responses to an item's novelty. Each maps an events table to the response size of each row."""

from collections.abc import Callable

import numpy as np
import pandas as pd

INITIAL_RESPONSE = 3.0  # resting standard deviations; the default recognition response is 1.8


def _create_habituation(
    decay: Callable[[pd.Series], pd.Series], scope: tuple[str, ...] = ("item",)
) -> Callable[[pd.DataFrame], pd.Series]:
    """Return a response that is `decay` of the number of earlier rows with the same values in the columns `scope`."""
    return lambda events: INITIAL_RESPONSE * decay(events.groupby(list(scope)).cumcount())


HABITUATIONS = {
    "exponential 1": _create_habituation(lambda count: np.exp(-count)),
    "exponential 3": _create_habituation(lambda count: np.exp(-count / 3)),
    "exponential 10": _create_habituation(lambda count: np.exp(-count / 10)),
    "power law": _create_habituation(lambda count: (count + 1) ** -0.5),
    "first showing": _create_habituation(lambda count: count == 0),
    "linear": _create_habituation(lambda count: (1 - count / 20).clip(lower=0)),
    "recovering": _create_habituation(lambda count: np.exp(-count / 3), scope=("item", "session")),
}
