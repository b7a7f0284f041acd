"""Support for bundles from a release whose analysis differs from this one's."""

from typing import Any

import pandas as pd

from faceflow.analysis.bundle_policy import BundlePolicy

# Increment this when the same features and folds give other numbers. A bundle that states none is at version 1.
ANALYSIS_VERSION = 2
INFERENCE_COLUMNS = ["ci_low", "ci_high", "p_value"]
REDEFINED_METRICS_PATTERN = "gain_over_.*|correlation|icc"
METRIC_KEY_COLUMNS = ["method", "protocol", "subset", "metric"]
METHOD_TABLES = ("predictions", "people", "metrics")
# Some steps of version 1 did not use these settings, and so do not record them.
SHARED_SETTINGS = ("seed", "folds", "permutations")


def complete_step_settings(manifest: dict[str, Any], default_config: dict[str, Any]) -> dict[str, Any]:
    """Return the `steps` of a version 1 `manifest`, with SHARED_SETTINGS from its config or from `default_config`."""
    study_name = manifest["study"]
    recorded_config = manifest["settings"]
    study_settings = default_config[study_name] | recorded_config[study_name] | {"seed": recorded_config["seed"]}
    shared_settings = {name: study_settings[name] for name in SHARED_SETTINGS if name in study_settings}
    return {name: shared_settings | settings for name, settings in manifest["steps"].items()}


def select_comparable(name: str, table: pd.DataFrame, policy: BundlePolicy[Any]) -> pd.DataFrame | None:
    """Return the part of the table `name` that version 1 and this release compute alike, or None if there is none."""
    if name in policy.version_1_tables:
        return table.drop(columns=INFERENCE_COLUMNS, errors="ignore")
    if name not in METHOD_TABLES or "method" not in table:
        return None
    rows = table[table["method"].isin(policy.version_1_methods)]
    if name == "metrics":
        is_redefined = rows["metric"].str.fullmatch(REDEFINED_METRICS_PATTERN)
        rows = rows[~is_redefined].sort_values(METRIC_KEY_COLUMNS)  # the rows' order has changed too
    return rows.drop(columns=INFERENCE_COLUMNS, errors="ignore").reset_index(drop=True)


def describe_changes(methods: set[str], policy: BundlePolicy[Any]) -> str:
    """Return what this release computes differently from a version 1 bundle that has predictions of `methods`."""
    changes = ["intervals", "p values", "the decisions that rest on them", "gains over other methods"]
    changed_methods = sorted(methods - set(policy.version_1_methods))
    if changed_methods:
        changes.append(f"the predictions of {', '.join(changed_methods)}")
    return (
        f"An earlier release wrote this bundle. This one computes these differently: {'; '.join(changes)}.\n"
        "They and the figures are not compared. The bundle's numbers are in expected/, the new ones in results/."
    )
