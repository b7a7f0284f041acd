"""Measure both detectors' AUC on manipulated copies of real faces, through `deepfake_report`."""

from pathlib import Path

import pandas as pd

from deepfake_cohort import write_cohort
from faceflow.simulation.manipulations import POSITION_JITTER
from harness import CORES, ROOT, run_target
from video_setup import create_argument_parser


def evaluate_sheet(project: Path, model_path: Path, sheet: pd.DataFrame, settings: dict) -> str:
    """Run the report on the videos in `sheet`, and return its AUCs as a text table."""
    sheet.to_csv(project / "samples.csv", index=False)
    config = {"faces": {"model": str(model_path)}, "deepfake": settings | {"samples": "samples.csv"}}
    run_target(project, config, "deepfake_report", cores=len(CORES))
    metrics = pd.read_csv(project / "results/deepfake/metrics.tsv", sep="\t")
    aucs = metrics[metrics["metric"].isin(["auc", "gain_over_paper"])].sort_values(["protocol", "subset"])
    return aucs.drop(columns="simulated").round(3).to_string(index=False)


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--directory", type=Path, default=ROOT / "results" / "benchmark-deepfake")
    options = parser.parse_args()
    project = options.directory.resolve()
    sheet = write_cohort(project, options.data, options.model)

    jitter_sheet = sheet[sheet["manipulation"].isin(["", POSITION_JITTER])]
    print("Pasted faces alone")
    print(evaluate_sheet(project, options.model, jitter_sheet, {"run_paper": False}), flush=True)
    print("All")
    print(evaluate_sheet(project, options.model, sheet, {"folds": 3, "paper": {"unseen_manipulations": True}}))


if __name__ == "__main__":
    main()
