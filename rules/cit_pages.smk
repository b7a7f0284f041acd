# The CIT's browser pages: the registration form, the interviews and the raters' study.
# The interview's rules use only the config and not the study's plan, since they run before there is any recording.

from faceflow.studies.cit import page_plan
from faceflow.studies.cit.plan import list_simulated_paths

CIT_CONFIG = WORKFLOW_CONFIG.sections["cit"]


rule write_cit_registration:
    """Write the registration form."""
    output:
        page="results/cit/interview/registration.html",
    log:
        "logs/cit/interview/registration.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: page_plan.SMALL_PAGE_COST),
    params:
        kind="registration",
        arguments=lambda wildcards: page_plan.get_registration_params(CIT_CONFIG),
        fingerprint=lambda wildcards: page_plan.compute_text_fingerprint(CIT_CONFIG),
        source_hash=lambda wildcards: page_plan.compute_page_source_hash("write_cit_interview.py", "registration"),
    script:
        "../scripts/write_cit_interview.py"


rule write_cit_interview:
    """Plan one subject's trial order, and write the page that presents it."""
    output:
        page="results/cit/interview/{page}.html",
    log:
        "logs/cit/interview/{page}.log",
    wildcard_constraints:
        page="practice|sub-[A-Za-z0-9_-]+",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: page_plan.SMALL_PAGE_COST),
    params:
        kind="interview",
        arguments=exit_on_input_error()(
            lambda wildcards: page_plan.get_interview_params(CIT_CONFIG, WORKFLOW_CONFIG.seed, wildcards.page)
        ),
        fingerprints=lambda wildcards: page_plan.compute_interview_fingerprints(CIT_CONFIG, wildcards.page),
        source_hash=lambda wildcards: page_plan.compute_page_source_hash("write_cit_interview.py", "interview"),
    script:
        "../scripts/write_cit_interview.py"


rule list_cit_interviews:
    """List each registered subject's page, or the reason for their exclusion."""
    output:
        table="results/cit/interview/participants.tsv",
    log:
        "logs/cit/interview/participants.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: page_plan.SMALL_PAGE_COST),
    params:
        entries=exit_on_input_error()(lambda wildcards: page_plan.list_interview_entries(CIT_CONFIG)),
        is_simulated=False,
        source_hash=bind_source_hash("list_cit_pages.py"),
    script:
        "../scripts/list_cit_pages.py"


rule write_cit_raters:
    """Cut one subject's answers into clips, and write the page that shows them to raters."""
    input:
        lambda wildcards: list_simulated_paths(get_plan("cit"), wildcards.subject),
    output:
        page="results/cit/raters/sub-{subject}.html",
    log:
        "logs/cit/raters/sub-{subject}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: page_plan.estimate_rater_cost(get_plan("cit"), wildcards.subject)),
    params:
        arguments=lambda wildcards: page_plan.get_rater_params(get_plan("cit"), wildcards.subject),
        fingerprints=lambda wildcards: page_plan.compute_rater_fingerprints(get_plan("cit"), wildcards.subject),
        source_hash=lambda wildcards: page_plan.compute_page_source_hash("write_cit_raters.py", "raters"),
    script:
        "../scripts/write_cit_raters.py"


rule list_cit_raters:
    """List each subject's page for the raters, or the reason why there is none."""
    output:
        table="results/cit/raters/participants.tsv",
    log:
        "logs/cit/raters/participants.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: page_plan.SMALL_PAGE_COST),
    params:
        entries=exit_on_input_error()(lambda wildcards: page_plan.list_rater_entries(get_plan("cit"))),
        is_simulated=lambda wildcards: get_plan("cit").is_demo,
        source_hash=bind_source_hash("list_cit_pages.py"),
    script:
        "../scripts/list_cit_pages.py"
