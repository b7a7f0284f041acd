"""The difference between the two groups in each movement measure."""

import pandas as pd

from faceflow.statistics.effect_sizes import estimate_effect_sizes
from faceflow.studies.ados.scenes import ALL_SCENES
from faceflow.studies.ados.summaries import MOVEMENT_MEASURES


def compute_effects(summaries: pd.DataFrame, groups: list[str], seed: int) -> pd.DataFrame:
    """Return effects.tsv. The measures over all scenes are one family of tests, and those of single scenes another."""
    _, positive_group = groups
    values = summaries.pivot(index="subject", columns="subset", values=list(MOVEMENT_MEASURES)).swaplevel(axis=1)
    subject_groups = summaries.groupby("subject")["group"].first()
    is_positive = (subject_groups == positive_group)[values.index].to_numpy()
    scene_names = [subset for subset in summaries["subset"].unique() if subset != ALL_SCENES]
    tables = []
    for subsets in ([ALL_SCENES], scene_names):
        if not subsets:
            continue
        columns = [(subset, measure) for subset in subsets for measure in MOVEMENT_MEASURES]
        family_values = values[columns].astype(float)
        table = pd.DataFrame(columns, columns=["subset", "measure"]).assign(
            mean_positive=family_values[is_positive].mean().to_numpy(),
            mean_other=family_values[~is_positive].mean().to_numpy(),
            n=family_values.count().to_numpy(),
        )
        tables.append(table.join(estimate_effect_sizes(family_values.to_numpy(), is_positive, seed)))
    return pd.concat(tables, ignore_index=True)
