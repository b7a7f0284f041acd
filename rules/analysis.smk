# From recordings to result tables. `output` cannot be a function, so a study's steps are instantiated in a loop.


rule extract_features:
    """Apply one of a study's feature extractors to each recording of a batch."""
    input:
        get_simulated_recordings,
        manifest=get_extractor_input,
    output:
        manifest="results/{study}/work/{extractor}/{batch}.json",
    log:
        "logs/{study}/{extractor}/{batch}.log",
    wildcard_constraints:
        extractor=f"(?!{TRACKS_STAGE}/|{FLOW_STAGE}/)[a-z][a-z0-9_]*",
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(estimate_extraction_cost),
    params:
        export_records=lambda wildcards: get_batch_records(wildcards) if get_batch(wildcards).is_export else [],
        settings=get_extractor_settings,
        source_hash=lambda wildcards: compute_source_hash(get_extractor(wildcards).extract),
    script:
        "../scripts/extract_features.py"


for study in STUDIES:
    if study.demo and study.demo.simulate:

        rule:
            name:
                f"{study.name}_simulate"
            output:
                (directory if study.demo.writes_directory else str)("results/{study}/demo/{name}"),
            log:
                "logs/{study}/simulate/{name}.log",
            wildcard_constraints:
                study=get_study_pattern(study, includes_new=True),
                name="[^/]+",
            conda:
                "../envs/core.yaml"
            resources:
                **get_resources(lambda wildcards: Cost(megabytes=200, seconds=20)),
            params:
                rows=get_simulation_rows,
                seed=WORKFLOW_CONFIG.seed,
                source_hash=bind_source_hash(study.demo.simulate),
            script:
                "../scripts/simulate_recordings.py"

    for step in study.steps:

        rule:
            name:
                get_step_rule_name(study, step)
            input:
                unpack(bind_plan(partial(get_step_inputs, step), step.uses_prediction_plan)),
            output:
                **get_step_outputs(step),
            log:
                get_step_log(step),
            wildcard_constraints:
                study=get_study_pattern(study, step.runs_on_new_recordings),
            localrule: step.is_local
            conda:
                "../envs/deep.yaml" if step.uses_torch else "../envs/core.yaml"
            threads: step.max_threads
            resources:
                **get_resources(bind_plan(step.estimate_cost, step.uses_prediction_plan)),
                **({"gpu": WORKFLOW_CONFIG.gpus} if step.uses_torch else {}),
            params:
                step_name=lambda wildcards, step_name=step.name: step_name,
                settings=bind_settings(step.get_settings, step.uses_prediction_plan),
                source_hash=bind_source_hash(step.run),
            script:
                "../scripts/run_step.py"
