"""The errors that the `faceflow` command reports without a traceback."""

import subprocess
import sys

FULL_DISK_SCRIPT = """
from pathlib import Path
from faceflow.cli import main

main._run_reproduce = lambda options: Path("/dev/full").write_text("a")
main.main()
"""


def test_reproduce_reports_a_full_disk_without_a_traceback(tmp_path):
    command = [sys.executable, "-c", FULL_DISK_SCRIPT, "reproduce", "bundle.zip"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (process.returncode, process.stderr) == (1, "")
    assert "the disk is full" in process.stdout
