"""The LiteFlowNet subprocess. It runs in ptlflow's environment, without faceflow.

Each request on stdin is the height and width (int32) and two grayscale images (uint8). Each response on stdout is
their flow (float32), shape (height, width, 2).
"""

import os
import sys

import numpy as np

HEADER_BYTES = 8


def main(checkpoint_path: str) -> None:
    response_stream = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # ptlflow prints to stdout while it loads
    import ptlflow
    import torch

    torch.set_num_threads(1)
    try:
        network = ptlflow.get_model("liteflownet", ckpt_path=checkpoint_path).eval()  # fails if a weight is missing
    except Exception as error:
        sys.exit(f"it is not ptlflow's checkpoint of liteflownet: {type(error).__name__}")
    while header := sys.stdin.buffer.read(HEADER_BYTES):
        height, width = np.frombuffer(header, np.int32).tolist()
        pixels = np.frombuffer(sys.stdin.buffer.read(2 * height * width), np.uint8)
        rgb_pair = pixels.reshape(1, 2, 1, height, width).repeat(3, axis=2)
        with torch.inference_mode():
            flow = network({"images": torch.from_numpy(rgb_pair) / 255})["flows"][0, 0]
        response_stream.write(flow.permute(1, 2, 0).numpy().tobytes())
        response_stream.flush()


if __name__ == "__main__":
    main(sys.argv[1])
