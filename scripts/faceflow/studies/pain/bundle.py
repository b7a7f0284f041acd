"""Define the contents of the pain study's bundle."""

from faceflow.bundles.packing import HELD_OUT_NOTE, BundlePacker


def pack_bundle(packer: BundlePacker) -> dict[str, str]:
    """Pack no landmarks. Only the baselines are refitted, and the other methods' held-out outputs are copied."""
    packer.pack_features(include_features=False)
    copied_paths = [path for path in packer.fit_paths if path.stem != "baselines"]
    packer.copy_files(*copied_paths)
    reason = f"it needs the landmarks, which are the face's geometry. {HELD_OUT_NOTE}"
    return {path.stem: reason for path in copied_paths}
