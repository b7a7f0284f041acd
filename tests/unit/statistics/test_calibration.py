"""A quick, seeded version of the calibration benchmark."""

import pytest
from scipy.stats import binom

from calibration import measure_scenario

COHORT_COUNTS = {
    "CIT, 2 people": 200,
    "CIT, 4 people": 200,
    "Spotting, 3 people": 200,
    "ADOS, 5 + 5": 40,
    "ADOS, 40 + 8": 80,
    "Deepfake, 12 people": 25,
    "Deepfake, 12 real + 6 fake people": 4,
    "Emotion, 2 people with 3 labels each": 20,
    "Emotion, 16 + 4 people": 6,
    "Pain, 10 people": 10,
    "Pain, 8 people with one score each": 3,
}


@pytest.mark.parametrize(("scenario", "cohort_count"), COHORT_COUNTS.items())
def test_null_cohorts_keep_the_nominal_error_rates(scenario, cohort_count):
    rates = measure_scenario(scenario, cohort_count, seed=0)
    max_error_rate = binom.ppf(0.99, cohort_count, 0.05) / cohort_count + 1e-9
    assert (rates["significant"].dropna() <= max_error_rate).all(), rates
    assert (1 - rates["coverage"].dropna() <= max_error_rate).all(), rates
    assert rates["with_interval"].iloc[0] == 1
    if "correlation" in rates.index:
        assert rates.loc[["correlation", "ICC"], "mean"].abs().max() < 0.1
