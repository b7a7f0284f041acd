"""Define the contents of the deepfake study's bundle."""

from faceflow.bundles.packing import HELD_OUT_NOTE, BundlePacker


def pack_bundle(packer: BundlePacker) -> dict[str, str]:
    """Pack the cues, from which `faceflow` and `codec` are refitted, and the ConvLSTM's held-out scores."""
    packer.pack_features()
    packer.pack_result_tables("flow_fields")
    packer.copy_files(*packer.fit_paths)
    if not packer.fit_paths:
        return {}
    return {"paper": f"it needs each face's flow, frame by frame. {HELD_OUT_NOTE}"}
