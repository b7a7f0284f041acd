"""Test the resources that jobs request from a cluster. benchmarks/slurm.sh runs them on a real one."""

import re

from faceflow.studies.registry import STUDIES
from support.videos import draw_scene, encode_video


def plan_jobs(run_workflow, directory, config, *targets):
    """Return the rule name and the numeric resources of each job of a dry run that has an output."""
    run = run_workflow(directory, config, *targets, "--dry-run")
    assert run.returncode == 0, run.stderr
    jobs = []
    for rule_name, description in re.findall(r"rule (\w+):\n((?:    .*\n)+)", run.stdout):
        if "    output:" in description:
            resources = re.findall(r"\b(mem_mb|runtime|gpu)=(\d+)", description)
            jobs.append((rule_name, {name: int(value) for name, value in resources}))
    return jobs


def test_every_job_requests_memory_and_time_and_only_networks_request_a_gpu(run_workflow, tmp_path):
    target_names = [target.name for study in STUDIES for target in study.targets]
    jobs = plan_jobs(run_workflow, tmp_path, {"gpus": 1}, "all", *target_names)
    assert len({rule_name for rule_name, _ in jobs}) > 40
    for rule_name, resources in jobs:
        assert resources["mem_mb"] >= 400, rule_name
        assert resources["runtime"] >= 1, rule_name
    gpu_rule_names = {rule_name for rule_name, resources in jobs if resources.get("gpu")}
    assert gpu_rule_names == {"deepfake_train_convlstm", "spotting_train_softnet", "ados_train_micron_bert"}


def test_each_job_of_a_long_video_requests_resources(run_workflow, tmp_path):
    video_path = encode_video(tmp_path / "long.mp4", [draw_scene()] * 4, fps=1)
    with video_path.open("ab") as file:  # planning opens only files above 1 MB
        file.write((2_000_000).to_bytes(4, "big") + b"free" + bytes(2_000_000 - 8))
    for segment_seconds, expected_segment_count in [(2, 2), (1, 4)]:
        config = {"faces": {"samples": "long.mp4", "tracker": "haar", "segment_seconds": segment_seconds}}
        jobs = plan_jobs(run_workflow, tmp_path, config, "faces_report")
        rule_names = [rule_name for rule_name, _ in jobs]
        assert rule_names.count("track_segment") == expected_segment_count
        assert {"index_video", "merge_segments"} <= set(rule_names)
        assert all(set(resources) == {"mem_mb", "runtime"} for _, resources in jobs)


def test_retry_requests_twice_the_resources(run_workflow, tmp_path):
    (tmp_path / "model.task").write_text("not a model, so its job fails")
    run = run_workflow(tmp_path, {"faces": {"model": "model.task"}}, "provide_face_model", "--retries", "1")
    for name in ("mem_mb", "runtime"):
        first_request, second_request = map(int, re.findall(rf"resources: .*{name}=(\d+)", run.stderr))
        assert 2 * first_request - 1 <= second_request <= 2 * first_request


def test_7000_clips_are_planned_in_few_jobs_that_request_more_time(run_workflow, tmp_path):
    video_path = encode_video(tmp_path / "a.mp4", [draw_scene()] * 2)
    max_minutes = {}
    for clip_count in (7, 7000):
        clip_directory = tmp_path / str(clip_count)
        clip_directory.mkdir()
        for index in range(clip_count):
            (clip_directory / f"{index}.mp4").symlink_to(video_path)
        config = {"faces": {"samples": str(clip_count), "tracker": "haar"}}
        jobs = plan_jobs(run_workflow, tmp_path, config, "faces_report")
        max_minutes[clip_count] = max(resources["runtime"] for name, resources in jobs if name == "track_clips")
    assert 100 < len(jobs) <= 600
    assert max_minutes[7000] > 3 * max_minutes[7]
