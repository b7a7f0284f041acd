# The concealed information test's per-subject rules. Its pooled steps are declared in studies/cit/study.py.
# The wildcard `subject` is a subject's safe name.

from faceflow.studies.cit import plan as cit_plan


wildcard_constraints:
    subject="[A-Za-z0-9_-]+",


rule cit_simulate_subject:
    """Simulate one subject of the demo, as a tracker's export and an event log."""
    output:
        recording="results/cit/demo/{subject}.csv",
        events="results/cit/demo/{subject}_events.tsv",
    log:
        "logs/cit/simulate/{subject}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: Cost(megabytes=250, seconds=3)),
    params:
        seed=WORKFLOW_CONFIG.seed,
        source_hash=bind_source_hash("simulate_cit_subject.py"),
    script:
        "../scripts/simulate_cit_subject.py"


rule cit_read_subject:
    """Write a subject's tracks, answers and folds, or the errors in their files."""
    input:
        simulated=lambda wildcards: cit_plan.list_simulated_paths(get_plan("cit"), wildcards.subject),
        # Ancient, so that a batch which runs again for another subject's video does not rerun this subject. A forced
        # batch tracks every video again although no fingerprint has changed, so then its date does count.
        manifests=lambda wildcards: (list if SESSION.snakemake.has_forced_rules else ancient)(
            cit_plan.list_track_manifests(get_plan("cit"), wildcards.subject)
        ),
    output:
        subject="results/cit/work/people/{subject}.h5",
    log:
        "logs/cit/read/{subject}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: cit_plan.estimate_reading_cost(get_plan("cit"), wildcards.subject)),
    params:
        rows=lambda wildcards: cit_plan.build_reader_rows(get_plan("cit"), wildcards.subject),
        fingerprints=lambda wildcards: cit_plan.compute_source_fingerprints(get_plan("cit"), wildcards.subject),
        settings=lambda wildcards: get_plan("cit").select_settings("channels", "events"),
        source_hash=bind_source_hash("read_cit_subject.py"),
    script:
        "../scripts/read_cit_subject.py"


for job_name, group_names in cit_plan.GROUPS_BY_FIT_JOB.items():

    rule:
        """Compute one subject's features, held-out scores and models for some method groups."""
        name:
            f"cit_fit_{job_name}"
        input:
            subject="results/cit/work/people/{subject}.h5",
            # Wait for the input check, but do not run again because another subject changed.
            cohort=ancient("results/cit/work/cohort.json"),
        output:
            fits=expand("results/cit/work/fits/{group}/{{subject}}.h5", group=group_names),
            models=expand("results/cit/models/{group}/{{subject}}.safetensors", group=group_names),
        log:
            f"logs/cit/fit/{job_name}/{{subject}}.log",
        conda:
            "../envs/core.yaml"
        resources:
            **get_resources(lambda wildcards: cit_plan.estimate_fitting_cost(get_plan("cit"), wildcards.subject)),
        params:
            directory=lambda wildcards: get_plan("cit").directory,
            settings=lambda wildcards, names=group_names: cit_plan.select_group_settings(get_plan("cit"), names),
            source_hash=bind_source_hash(
                "fit_cit_subject.py", *(f"faceflow/studies/cit/methods/{name}.py" for name in group_names)
            ),
        script:
            "../scripts/fit_cit_subject.py"


rule cit_decide_subject:
    """Run a subject's permutation test, and map which channels reacted when."""
    input:
        subject="results/cit/work/people/{subject}.h5",
        fit="results/cit/work/fits/faceflow/{subject}.h5",
    output:
        inference="results/cit/work/tests/{subject}.h5",
    log:
        "logs/cit/decide/{subject}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: cit_plan.estimate_inference_cost(get_plan("cit"))),
    params:
        settings=lambda wildcards: get_plan("cit").select_settings("faceflow", "permutations", "seed"),
        source_hash=bind_source_hash("decide_cit_subject.py"),
    script:
        "../scripts/decide_cit_subject.py"
