"""LiteFlowNet through ptlflow, with random weights. This tests the integration and not the accuracy."""

import subprocess

import h5py
import numpy as np
import pytest

from faceflow.flow.liteflownet import create_liteflownet_estimator
from faceflow.paths import WORKFLOW_DIRECTORY
from support.videos import draw_scene, encode_video

PTLFLOW_PYTHON = WORKFLOW_DIRECTORY / ".venv-liteflownet" / "bin" / "python"
REFERENCE_SCRIPT = """
import numpy as np, ptlflow, torch
torch.manual_seed(0)
network = ptlflow.get_model("liteflownet").eval()
torch.save({"state_dict": network.state_dict()}, "weights.ckpt")
pair = torch.tensor(np.load("pair.npy"))[None, :, None].expand(1, 2, 3, -1, -1) / 255
np.save("flow.npy", network({"images": pair})["flows"][0, 0].detach().numpy())
"""


def run_faces_report(run_workflow, directory, **network_settings):
    encode_video(directory / "a.mp4", [draw_scene((1, 240, 120))] * 3)
    faces_config = {
        "samples": "a.mp4",
        "tracker": "haar",
        "flow": {"method": "liteflownet"},
        "liteflownet": network_settings,
    }
    return run_workflow(directory, {"faces": faces_config}, "faces_report")


def test_missing_weights_stop_the_run_with_download_instructions(run_workflow, tmp_path):
    process = run_faces_report(run_workflow, tmp_path)
    assert process.returncode
    assert "liteflownet-sintel" in process.stderr
    assert "pip install ptlflow" in process.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.skipif(not PTLFLOW_PYTHON.exists(), reason="ptlflow's environment is absent: make liteflownet")
def test_network_runs_with_the_checkpoint_and_rejects_other_files(run_workflow, tmp_path):
    image_pair = np.random.default_rng(0).integers(256, size=(2, 64, 96), dtype=np.uint8)
    np.save(tmp_path / "pair.npy", image_pair)
    subprocess.run([PTLFLOW_PYTHON, "-c", REFERENCE_SCRIPT], cwd=tmp_path, check=True, capture_output=True)
    flow = create_liteflownet_estimator(str(tmp_path / "weights.ckpt"), str(PTLFLOW_PYTHON))(*image_pair)
    np.testing.assert_allclose(flow.transpose(2, 0, 1), np.load(tmp_path / "flow.npy"), atol=0.01)

    process = run_faces_report(run_workflow, tmp_path, checkpoint="weights.ckpt", python=str(PTLFLOW_PYTHON))
    assert process.returncode == 0, process.stderr
    with h5py.File(tmp_path / "results/faces/flow/a.h5") as flow_file:
        assert np.isfinite(flow_file["flow"][:2]).all()
        assert "liteflownet" in flow_file.attrs["settings"]
    with pytest.raises(SystemExit, match="not ptlflow's checkpoint"):
        create_liteflownet_estimator(str(tmp_path / "pair.npy"), str(PTLFLOW_PYTHON))(*image_pair)
