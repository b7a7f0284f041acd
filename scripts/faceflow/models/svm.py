"""A linear support vector machine for few features, solved for many penalties in one call.

It minimizes |w|^2 / 2 + C * sum(weight * hinge loss) with an unpenalized intercept, as scikit-learn's
SVC(kernel="linear") does. That solver converges slowly at large C. Mehrotra's interior-point method needs about a
dozen iterations at any C, and each solves one small linear system in w and the intercept.
"""

import numpy as np

TOLERANCE = 1e-8  # of the duality gap, relative to the objective
MAX_ITERATIONS = 60
ANCHOR_COUNT = 4
SOLUTION_TOLERANCE = 1e-5  # solutions that differ by less, relative to the largest coefficient, are equal
BOUNDARY_FRACTION = 0.995  # of the distance to the boundary that one step may cover


def fit_linear_svm(x: np.ndarray, y: np.ndarray, weights: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Return w followed by the intercept for each penalty C, shape (len(penalties), feature_count + 1).

    `y` is boolean, and `penalties` are ascending. A solution that is optimal at two penalties is optimal between
    them, and it is constant beyond some penalty. So a few anchor penalties are solved first, and the others only
    between anchors whose solutions differ.
    """
    has_weight = weights > 0
    weights = weights[has_weight]
    signs = np.where(y[has_weight], 1.0, -1.0)
    signed_rows = np.column_stack([x, np.ones(len(x))])[has_weight] * signs[:, None]

    anchor_indices = np.unique(np.geomspace(1, len(penalties), ANCHOR_COUNT).round().astype(int) - 1)
    anchor_solutions = _solve_interior_point(signed_rows, weights, penalties[anchor_indices])
    anchor_changes = np.abs(np.diff(anchor_solutions, axis=0, append=anchor_solutions[-1:])).max(axis=1)
    differs_from_next = anchor_changes > SOLUTION_TOLERANCE * np.abs(anchor_solutions).max()

    previous_anchors = np.searchsorted(anchor_indices, np.arange(len(penalties)), side="right") - 1
    solutions = anchor_solutions[previous_anchors]
    unsolved_indices = np.setdiff1d(np.flatnonzero(differs_from_next[previous_anchors]), anchor_indices)
    if len(unsolved_indices):
        solutions[unsolved_indices] = _solve_interior_point(signed_rows, weights, penalties[unsolved_indices])
    return solutions


def _solve_interior_point(signed_rows: np.ndarray, weights: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Solve for all `penalties` in parallel. A row of `signed_rows` is (features, 1) times the sign of its class."""
    row_count, parameter_count = signed_rows.shape
    outer_products = (signed_rows[:, :, None] * signed_rows[:, None, :]).reshape(row_count, -1)
    ridge = np.r_[np.ones(parameter_count - 1), 0.0]

    solutions = np.zeros((len(penalties), parameter_count))
    active_indices = np.arange(len(penalties))
    w = solutions.copy()
    # Two complementary pairs for each row: (margin surplus, alpha) and (hinge loss, C - alpha).
    slack = np.full((2, len(penalties), row_count), 2.0)
    dual = np.stack([np.outer(penalties, weights) / 2] * 2)
    for _ in range(MAX_ITERATIONS):
        w_residual = dual[0] @ signed_rows - w * ridge
        margin_residual = 1 + slack[0] - slack[1] - w @ signed_rows.T
        gap = (slack * dual).sum(axis=(0, 2))
        objective = (w * w) @ ridge / 2 + (dual.sum(axis=0) * slack[1]).sum(axis=1)
        # The residuals shrink at least as fast as the duality gap, so the gap suffices as the stopping criterion.
        is_active = gap > TOLERANCE * objective
        solutions[active_indices] = w
        if not is_active.any():
            break
        if not is_active.all():
            active_indices = active_indices[is_active]
            w = w[is_active]
            gap = gap[is_active]
            w_residual = w_residual[is_active]
            margin_residual = margin_residual[is_active]
            slack = slack[:, is_active]
            dual = dual[:, is_active]

        slack_ratio = slack / dual
        row_scales = 1 / (slack_ratio[0] + slack_ratio[1])
        hessian = (row_scales @ outer_products).reshape(-1, parameter_count, parameter_count) + np.diag(ridge + 1e-12)
        centering = -slack
        for is_corrector in (False, True):
            margin_target = margin_residual + centering[0] - centering[1]
            right_hand_side = w_residual + (row_scales * margin_target) @ signed_rows
            w_step = np.linalg.solve(hessian, right_hand_side[..., None])[..., 0]
            alpha_step = row_scales * (margin_target - w_step @ signed_rows.T)
            dual_step = np.stack([alpha_step, -alpha_step])
            slack_step = centering - slack_ratio * dual_step
            max_relative_decrease = -np.minimum(slack_step / slack, dual_step / dual).min(axis=(0, 2))
            step_size = 1 / np.maximum(max_relative_decrease / BOUNDARY_FRACTION, 1)[:, None]
            if not is_corrector:
                second_order = slack_step * dual_step
                predicted_gap = (1 - step_size[:, 0]) * gap + step_size[:, 0] ** 2 * second_order.sum(axis=(0, 2))
                barrier = (predicted_gap / gap) ** 3 * gap / (2 * row_count)
                centering = (barrier[:, None] - second_order) / dual - slack
        w = w + step_size * w_step
        slack += step_size * slack_step
        dual += step_size * dual_step
    return solutions
