"""Extremely randomized trees as arrays, which can be saved without pickle."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from faceflow.models.preprocessing import compute_class_weights
from faceflow.models.stored_keys import StoredKey


@dataclass(frozen=True)
class Forest:
    """The concatenated nodes of all trees. Both children of a leaf are the leaf itself."""

    roots: Annotated[np.ndarray, StoredKey("roots")]  # (tree_count,) node indices
    children: Annotated[np.ndarray, StoredKey("children")]  # (node_count, 2): up to the threshold, and above it
    feature_indices: Annotated[np.ndarray, StoredKey("feature")]  # (node_count,)
    thresholds: Annotated[np.ndarray, StoredKey("threshold")]  # (node_count,)
    class_fractions: Annotated[np.ndarray, StoredKey("shares")]  # (node_count, class_count)

    @classmethod
    def fit(
        cls,
        x: np.ndarray,
        labels: np.ndarray,
        tree_count: int,
        min_leaf_rows: int,
        max_features: str | float,
        seed: int,
    ) -> "Forest":
        """Fit scikit-learn's `ExtraTreesClassifier(class_weight="balanced")` to `x`, shape (row_count, feature_count).

        The squared error of one-hot targets is the Gini impurity, so regression trees make the same splits. They
        skip the classifier's validation of the labels for each tree, which dominates the time of a small study.
        """
        x = np.asarray(x, np.float32)
        targets = (labels[:, None] == np.unique(labels)).astype(float)
        # Each tree would validate the weights, which doubles its time, so equal weights are omitted.
        weights = compute_class_weights(labels) if np.ptp(targets.sum(axis=0)) else None
        random_state = np.random.RandomState(seed)
        trees = []
        with config_context(skip_parameter_validation=True):
            for tree_seed in random_state.randint(np.iinfo(np.int32).max, size=tree_count):
                random_state.seed(tree_seed)
                regressor = ExtraTreeRegressor(
                    min_samples_leaf=min_leaf_rows, max_features=max_features, random_state=random_state
                )
                trees.append(regressor.fit(x, targets, weights, check_input=False).tree_)

        node_counts = np.array([tree.node_count for tree in trees])
        roots = np.cumsum(node_counts) - node_counts
        left_children = np.concatenate([tree.children_left for tree in trees])
        right_children = np.concatenate([tree.children_right for tree in trees])
        is_leaf = left_children < 0
        children = np.array([left_children, right_children]) + roots.repeat(node_counts)
        return cls(
            roots=roots,
            children=np.where(is_leaf, np.arange(len(is_leaf)), children).T.astype(np.int32),
            feature_indices=np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
            thresholds=np.concatenate([tree.threshold for tree in trees]),
            class_fractions=np.concatenate([tree.value for tree in trees])[..., 0].astype(np.float16),
        )

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Return the class fractions averaged over the trees, shape (row_count, class_count)."""
        x = x.astype(np.float32)  # the precision that the thresholds were chosen in
        row_indices = np.arange(len(x))[:, None]
        nodes = np.tile(self.roots, (len(x), 1))
        previous_nodes = np.empty(0)
        while not np.array_equal(nodes, previous_nodes):
            is_above = x[row_indices, self.feature_indices[nodes]] > self.thresholds[nodes]
            previous_nodes = nodes
            nodes = self.children[nodes, is_above.astype(int)]
        return self.class_fractions[nodes].mean(axis=1, dtype=float)
