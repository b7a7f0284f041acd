"""How a bundle at analysis version 1 is compared with this release's results."""

import pandas as pd
import pytest

from faceflow.analysis.bundle_policy import BundlePolicy
from faceflow.bundles.comparison import find_version_1_differences
from faceflow.report.tables import write_table

POLICY = BundlePolicy(
    tables=("metrics",),
    columns=(),
    pack=lambda packer: {},
    get_step_settings=lambda plan: {},
    reproduce=lambda job: None,
    version_1_methods=("paper",),
)


def write_metrics(directory, rows):
    table = pd.DataFrame(rows, columns=["method", "metric", "value", "p_value"])
    write_table(directory / "metrics.tsv", table.assign(protocol="by_subject", subset="all"), simulated=True)


@pytest.mark.parametrize(
    ("paper_accuracy", "expected"), [(0.7, ""), (0.6, "value differs in 1 of 2 rows by up to 0.1")]
)
def test_only_the_values_of_unchanged_methods_are_compared(tmp_path, paper_accuracy, expected):
    write_metrics(
        tmp_path / "expected",
        [("paper", "accuracy", 0.7, 0.01), ("paper", "auc", 0.8, 0.01), ("faceflow", "accuracy", 0.9, 0.01)],
    )
    write_metrics(
        tmp_path / "results",
        [("paper", "auc", 0.8, 0.2), ("paper", "accuracy", paper_accuracy, 0.2), ("faceflow", "accuracy", 0.5, 0.2)],
    )
    assert find_version_1_differences(tmp_path / "expected", tmp_path / "results", POLICY) == {"metrics.tsv": expected}
