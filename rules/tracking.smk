# From a study's videos to tables, tracks, crops and flow. A batch's manifest lists its recordings' files.


rule provide_face_model:
    """Copy the user's face model, or the one that is downloaded once for all their projects."""
    output:
        model=FACE_MODEL_PATH,
    log:
        "logs/face_model.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: Cost(megabytes=100, seconds=30)),
    params:
        configured_path=lambda wildcards: WORKFLOW_CONFIG.faces.model or "",
        fingerprint=get_face_model_fingerprint,
    script:
        "../scripts/provide_face_model.py"


rule track_clips:
    """Track a batch of short videos."""
    input:
        get_simulated_recordings,
        model=get_face_model,
    output:
        manifest="results/{study}/work/tracks/{batch}.json",
    log:
        "logs/{study}/track/{batch}.log",
    wildcard_constraints:
        batch="batch-[0-9of-]+",
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: costs.estimate_tracking_cost(get_batch(wildcards))),
    params:
        records=get_batch_records,
        settings=get_tracking_settings,
    script:
        "../scripts/track_clips.py"


rule index_video:
    """Read a long video's timestamps and key frames, and detect the faces in it."""
    input:
        model=get_face_model,
    output:
        video_index="results/{study}/work/index/{batch}.h5",
    log:
        "logs/{study}/index/{batch}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: costs.estimate_indexing_cost(get_batch(wildcards))),
    params:
        record=get_long_video_record,
        settings=get_tracking_settings,
    script:
        "../scripts/index_video.py"


rule track_segment:
    """Track one segment of a long video."""
    input:
        video_index=rules.index_video.output.video_index,
        model=get_face_model,
    output:
        segment=temp("results/{study}/work/segments/{batch}/{number}.h5"),
    log:
        "logs/{study}/track/{batch}/{number}.log",
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: costs.estimate_tracking_cost(get_batch(wildcards))),
    params:
        record=get_long_video_record,
        settings=get_tracking_settings,
        segment_count=lambda wildcards: get_batch(wildcards).segment_count,
    script:
        "../scripts/track_segment.py"


rule merge_segments:
    """Merge a long video's segments into one track of one subject."""
    input:
        segments=get_segments,
        video_index=rules.index_video.output.video_index,
        model=get_face_model,
    output:
        manifest="results/{study}/work/tracks/{batch}.json",
    log:
        "logs/{study}/track/{batch}.log",
    wildcard_constraints:
        batch=r"long-[\w-]+",
    conda:
        "../envs/core.yaml"
    resources:
        **get_resources(lambda wildcards: costs.estimate_merging_cost(get_batch(wildcards))),
    params:
        record=get_long_video_record,
        settings=get_tracking_settings,
    script:
        "../scripts/merge_segments.py"


rule compute_flow:
    """Compute the optical flow between the crops of a batch's videos."""
    input:
        manifest="results/{study}/work/tracks/{batch}.json",
    output:
        manifest="results/{study}/work/flow/{batch}.json",
    log:
        "logs/{study}/flow/{batch}.log",
    conda:
        "../envs/core.yaml"
    threads: lambda wildcards: min(get_batch(wildcards).segment_count, MAX_FLOW_THREADS)
    resources:
        **get_resources(lambda wildcards: costs.estimate_flow_cost(get_plan(wildcards.study), get_batch(wildcards))),
    params:
        settings=bind_settings(lambda plan: plan.flow_settings),
        version=FLOW_VERSION,
    script:
        "../scripts/compute_flow.py"
