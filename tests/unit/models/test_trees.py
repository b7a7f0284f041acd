import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier

from faceflow.models.trees import Forest


def test_forest_matches_scikit_learn():
    """The leaves are large, so that no two splits tie."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(900, 4))
    new_x = rng.normal(size=(30, 4))
    y = rng.choice(3, 900, p=[0.6, 0.3, 0.1])
    reference = ExtraTreesClassifier(9, min_samples_leaf=30, class_weight="balanced", random_state=0).fit(x, y)
    forest = Forest.fit(x, y, tree_count=9, min_leaf_rows=30, max_features="sqrt", seed=0)
    assert forest.predict(new_x) == pytest.approx(reference.predict_proba(new_x), abs=1e-3)
