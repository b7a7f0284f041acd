# The archives that leave the lab.


rule write_bundle:
    """Write an archive from which a reviewer refits a study's models, and which names nobody."""
    input:
        results=bind_plan(get_bundled_results),
        fits=bind_plan(lambda plan: plan.study.analysis.get_fit_paths(plan)),
    output:
        bundle="results/{study}/bundle.zip",
    log:
        "logs/{study}/bundle.log",
    wildcard_constraints:
        study="|".join(study.name for study in STUDIES if study.bundle_policy),
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(bind_plan(costs.estimate_bundle_cost)),
    params:
        settings=bind_settings(lambda plan: {"steps": plan.study.bundle_policy.get_step_settings(plan)}),
        source_hash=bind_plan(
            lambda plan: compute_source_hash("faceflow/bundles/writer.py", plan.study.bundle_policy.pack)
        ),
    script:
        "../scripts/write_bundle.py"
