"""Run the benchmarks that are named, or all of them, in the order of docs/benchmarks.md."""

import subprocess
import sys
from pathlib import Path

BENCHMARK_NAMES = (
    "targets",
    "scale",
    "interruptions",
    "calibration",
    "cit_validity",
    "cit_speed",
    "cit_recording",
    "faces_accuracy",
    "flow_methods",
    "faces_speed",
    "emotion_speed",
    "pain_accuracy",
    "pain_speed",
    "deepfake_accuracy",
    "deepfake_speed",
    "networks_speed",
    "spotting_accuracy",
    "spotting_speed",
    "predict_stability",
    "lower_bounds",
)


def run_benchmark(name: str) -> bool:
    """Run `benchmarks/<name>.py` in a new process, and return whether it succeeded."""
    print(f"\n## {name}", flush=True)
    command = [sys.executable, "-u", str(Path(__file__).with_name(f"{name}.py"))]
    if name == "interruptions":  # it mounts a small file system, which needs a mount namespace
        command = ["unshare", "-rm", *command]
    return subprocess.run(command, check=False).returncode == 0


def main() -> None:
    failed_names = [name for name in sys.argv[1:] or BENCHMARK_NAMES if not run_benchmark(name)]
    if failed_names:
        sys.exit(f"These benchmarks failed: {', '.join(failed_names)}")


if __name__ == "__main__":
    main()
