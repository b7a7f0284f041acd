"""List the subjects of the CIT demo. Planning imports this module, so it imports none of the simulation."""

KNOWLEDGEABLE_PREFIX = "knows"
UNAWARE_PREFIX = "unaware"


def build_demo_rows(demo_settings: dict[str, int]) -> list[dict[str, str]]:
    """Return the rows of the demo's sample sheet. `demo_settings` is the config section `cit.demo`."""
    subject_counts = {KNOWLEDGEABLE_PREFIX: demo_settings["knowledgeable"], UNAWARE_PREFIX: demo_settings["unaware"]}
    rows = []
    for prefix, subject_count in subject_counts.items():
        for number in range(1, subject_count + 1):
            subject = f"{prefix}-{number:02}"
            rows.append(
                {
                    "subject": subject,
                    "recording": f"{subject}.csv",
                    "events": f"{subject}_events.tsv",
                    "knowledgeable": "true" if prefix == KNOWLEDGEABLE_PREFIX else "false",
                    "simulated": "true",
                }
            )
    return rows
