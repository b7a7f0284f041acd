"""The cross-validation loop that every method runs in."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from faceflow.evaluation.labeled_rows import FitFunction, LabeledRows, Model
from faceflow.evaluation.splits import Folds


def predict_held_out(
    method: FitFunction, rows: LabeledRows, folds: Folds, threads: int = 1
) -> tuple[np.ndarray, dict[int, Model]]:
    """Fit `method` on each fold's training rows and predict its test rows.

    Return the predictions of all tested rows in the order of `rows`, and the fitted models by fold index.
    """

    def evaluate_fold(training_indices: np.ndarray, test_indices: np.ndarray) -> tuple[Model, np.ndarray]:
        model = method(rows[training_indices])
        return model, model.predict(rows.x[test_indices])

    fold_indices, training_sets, test_sets = zip(*folds.iter_splits(), strict=True)
    if threads > 1:
        with ThreadPoolExecutor(threads) as pool:
            fold_results = list(pool.map(evaluate_fold, training_sets, test_sets))
    else:
        fold_results = list(map(evaluate_fold, training_sets, test_sets))
    models, predictions = zip(*fold_results, strict=True)
    row_order = np.argsort(np.concatenate(test_sets))
    return np.concatenate(predictions)[row_order], dict(zip(fold_indices, models, strict=True))
