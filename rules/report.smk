# From result tables to each study's figures and page, and the index of all pages.


rule hash_inputs:
    """List the SHA-256 of every file that a study read."""
    input:
        bind_plan(get_cohort_files),
    output:
        table="results/{study}/inputs.tsv",
    log:
        "logs/{study}/inputs.log",
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(bind_plan(costs.estimate_hashing_cost)),
    params:
        files=bind_plan(list_input_files),
        fingerprints=bind_plan(compute_unlisted_fingerprints),
        simulated=bind_plan(lambda plan: any(row.get("simulated") for row in plan.rows)),
        source_hash=bind_source_hash("hash_inputs.py"),
    script:
        "../scripts/hash_inputs.py"


for study in STUDIES:
    if study.report.draw_figures:

        rule:
            name:
                f"{study.name}_draw_figures"
            input:
                unpack(bind_plan(get_report_inputs)),
            output:
                figures=report(
                    directory("results/{study}/.figures"),
                    patterns=["{name}.png"],
                    caption="captions/figure.rst",
                    category=study.name,
                    labels={"result": "{name}"},
                ),
                published=touch("results/{study}/figures/.published"),
            log:
                "logs/{study}/figures.log",
            wildcard_constraints:
                study=study.name,
            conda:
                "../envs/core.yaml"
            resources:
                **get_resources(bind_plan(study.report.estimate_cost)),
            params:
                settings=bind_settings(study.report.get_figure_settings),
                captions=bind_plan(lambda plan: dict(plan.study.report.captions)),
                source_hash=bind_source_hash(study.report.draw_figures, "faceflow/report/figure_files.py"),
            script:
                "../scripts/draw_figures.py"

    rule:
        name:
            f"{study.name}_write_report"
        input:
            unpack(bind_plan(get_report_inputs)),
            hashes="results/{study}/inputs.tsv",
            figures=(
                ["results/{study}/.figures", "results/{study}/figures/.published"] if study.report.draw_figures else []
            ),
        output:
            **{name: f"results/{{study}}/{name}.tsv" for name in study.report.tables},
            report=report(
                "results/{study}/report.html",
                caption="captions/report.rst",
                category=study.name,
                labels={"result": "report"},
            ),
            provenance="results/{study}/provenance.json",
        log:
            "logs/{study}/report.log",
        wildcard_constraints:
            study=study.name,
        localrule: True
        conda:
            "../envs/core.yaml"
        resources:
            **get_resources(bind_plan(study.report.estimate_cost)),
        params:
            settings=bind_settings(study.report.get_page_settings),
            recorded_settings=bind_settings(select_recorded_settings),
            source_hash=bind_source_hash(study.report.build_page, "faceflow/report/provenance.py", *REPORT_TEMPLATES),
        script:
            "../scripts/write_report.py"


rule write_index:
    """Write one page with each study's finding and a link to its report."""
    input:
        reports=[f"results/{study.name}/report.html" for study in list_runnable_studies()],
    output:
        page="results/index.html",
    log:
        "logs/index.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: Cost(megabytes=100, seconds=1)),
    params:
        source_hash=bind_source_hash("write_index.py", "faceflow/report/index.html.j2", REPORT_TEMPLATES[0]),
    script:
        "../scripts/write_index.py"
