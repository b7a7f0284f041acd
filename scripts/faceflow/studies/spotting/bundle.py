"""The files in the spotting study's bundle."""

from faceflow.bundles.packing import HELD_OUT_NOTE, BundlePacker


def pack_features(packer: BundlePacker) -> dict[str, str]:
    """Pack the candidates, from which `faceflow` is tuned again. Return the reason why `paper` is not refitted."""
    packer.pack_stored_tables(packer.source_directory / "features.h5", *packer.fit_paths)
    packer.pack_result_tables("folds")
    if not packer.fit_paths:
        return {}
    return {"paper": f"it needs each face's flow, frame by frame. {HELD_OUT_NOTE}"}
