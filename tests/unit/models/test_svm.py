import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from faceflow.models.svm import fit_linear_svm

PENALTIES = np.geomspace(0.05, 30, 9)


@given(st.integers(0, 10_000), st.sampled_from([8, 40]), st.sampled_from([0.3, 3.0]))
def test_every_penalty_reaches_the_optimum_of_scikit_learn(seed, row_count, separation):
    rng = np.random.default_rng(seed)
    y = np.arange(row_count) % 2 == 0
    x = rng.normal(size=(row_count, 4)) + separation * y[:, None]
    weights = rng.uniform(0.5, 2, row_count)

    def compute_objective(coefficients, intercept, penalty):
        hinge_losses = np.maximum(0, 1 - np.where(y, 1, -1) * (x @ coefficients + intercept))
        return coefficients @ coefficients / 2 + penalty * weights @ hinge_losses

    for penalty, solution in zip(PENALTIES, fit_linear_svm(x, y, weights, PENALTIES), strict=True):
        reference = SVC(kernel="linear", C=penalty, tol=1e-6).fit(x, y, sample_weight=weights)
        reference_objective = compute_objective(reference.coef_[0], reference.intercept_[0], penalty)
        assert solution[:-1] == pytest.approx(reference.coef_[0], abs=5e-3)
        assert compute_objective(solution[:-1], solution[-1], penalty) <= reference_objective + 1e-4
