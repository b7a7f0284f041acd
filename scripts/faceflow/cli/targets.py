"""The workflow's targets. Run as a module, it prints those that need torch, for the Makefile."""

from faceflow.studies.registry import STUDIES

ALL_TARGET = "all"


def describe_targets() -> dict[str, str]:
    """Return the one-line description of each target, by its name."""
    descriptions = {target.name: target.description for study in STUDIES for target in study.targets}
    return descriptions | {ALL_TARGET: "Every report, and results/index.html"}


def list_torch_targets() -> list[str]:
    """Return the names of the targets that need the extra `deep` with the default config."""
    names = [target.name for study in STUDIES for target in study.targets if target.uses_torch]
    return [*names, ALL_TARGET] if names else []


if __name__ == "__main__":
    print(*list_torch_targets(), sep="\n")
