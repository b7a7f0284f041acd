"""Write the CIT's metrics and decisions, and the tables behind its figures."""

from pathlib import Path
from typing import Any

from faceflow.report.tables import write_table
from faceflow.studies.cit import scoring
from faceflow.studies.cit.cohort import load_cohort
from faceflow.studies.cit.group_metrics import compute_group_metrics
from faceflow.studies.cit.raters.scoring import MatchedRatings, average_rater_metrics, score_raters


def write_result_tables(directory: Path, ratings: dict[str, MatchedRatings], alpha: float, seed: int) -> None:
    """Write the tables in the results `directory` from its subjects' files. `ratings` is by safe name."""
    members, simulated = load_cohort(directory)
    subject_metrics = scoring.build_subject_metric_table(members)
    decisions = scoring.build_decision_table(members, subject_metrics, alpha)
    search_ranks = scoring.build_search_table(members)
    rating_table, rater_metrics, rating_exclusions = score_raters(members, ratings)
    rated_metrics = average_rater_metrics(rater_metrics, decisions)
    tables: dict[str, Any] = {
        "metrics": compute_group_metrics(subject_metrics, rated_metrics, decisions, search_ranks, seed),
        "decisions": decisions,
        "people": subject_metrics,
        "searching": search_ranks,
        "reactions": (member.build_reaction_table() for member in members),
        "roc": scoring.build_roc_table(members),
        "ratings": rating_table,
        "raters": rater_metrics,
        "left_out": [scoring.build_exclusion_table(members), rating_exclusions],
    }
    for name, table in tables.items():
        write_table(directory / f"{name}.tsv", table, simulated)
