import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge as ReferenceKernelRidge

from faceflow.models.kernels import KernelRidge


def test_kernel_ridge_matches_scikit_learn():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(90, 4))
    new_x = rng.normal(size=(30, 4))
    one_hot = np.eye(3)[rng.integers(3, size=90)]
    weights = rng.uniform(0.5, 1.5, 90)
    targets = one_hot - np.average(one_hot, axis=0, weights=weights)
    reference = ReferenceKernelRidge(alpha=2, kernel="rbf", gamma=1).fit(x, targets, weights)
    model = KernelRidge.fit(x, targets, weights, penalty=2, rng=rng)
    assert model.predict(new_x) == pytest.approx(reference.predict(new_x), abs=1e-5)
