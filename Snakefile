# faceflow: from face recordings to reports. The default target is cit_report; README.md lists the others.

from snakemake.utils import min_version

min_version("9.13.5")


report: "rules/captions/workflow.rst"


include: "rules/common.smk"
include: "rules/tracking.smk"
include: "rules/analysis.smk"
include: "rules/report.smk"
include: "rules/exports.smk"
include: "rules/cit.smk"
include: "rules/cit_pages.smk"


# The targets stand here, because Snakemake ignores `default_target` in an included file.
for study in STUDIES:
    for target in study.targets:

        rule:
            name:
                target.name
            default_target: target.name == f"{STUDIES[0].name}_report"
            input:
                bind_target(study, target),

        SESSION.snakemake.set_rule_description(target.name, target.description)


rule all:
    """Every study, and a page that lists them."""
    input:
        "results/index.html",
        get_all_results,


onstart:
    SESSION.prepare_results()


onsuccess:
    print_notices()


onerror:
    print_notices()
