import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_predict

from faceflow.evaluation.cross_validation import predict_held_out
from faceflow.evaluation.labeled_rows import LabeledRows
from faceflow.evaluation.metrics import compute_mae
from faceflow.evaluation.search import select_best_candidate
from faceflow.evaluation.splits import split_by_groups

ALPHAS = np.array([0.1, 3, 10, 30, 1000])


def fit_candidates(training):
    return Ridge(ALPHAS).fit(training.x, np.tile(training.y[:, None], len(ALPHAS)))


def fit_best_ridge(training):
    best_index = select_best_candidate(fit_candidates, training, compute_mae)
    return Ridge(ALPHAS[best_index]).fit(training.x, training.y)


@pytest.mark.parametrize("threads", [1, 3])
def test_nested_cross_validation_matches_scikit_learn(threads):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 25))
    subjects = rng.permutation(np.arange(60) % 6)
    y = x[:, :5].sum(axis=1) + 2 * rng.normal(size=60)

    rows = LabeledRows(x, y, subjects, np.zeros(60))
    predicted, models = predict_held_out(fit_best_ridge, rows, split_by_groups(subjects), threads)
    search = GridSearchCV(Ridge(), {"alpha": ALPHAS}, scoring="neg_mean_absolute_error", cv=LeaveOneGroupOut())
    expected = cross_val_predict(search, x, y, groups=subjects, cv=LeaveOneGroupOut(), params={"groups": subjects})
    assert predicted == pytest.approx(expected)
    assert len({model.alpha for model in models.values()}) > 1
