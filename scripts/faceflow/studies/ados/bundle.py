"""The files in the ADOS study's bundle."""

from faceflow import storage
from faceflow.bundles.packing import HELD_OUT_NOTE, BundlePacker
from faceflow.io.table_store import load_tables
from faceflow.studies.ados.cross_validation import evaluate_paper
from faceflow.studies.ados.summaries import summarize_participants


def pack_features(packer: BundlePacker) -> dict[str, str]:
    """Pack the events, from which `faceflow` and the baselines are refitted. Return the reason why `paper` is not.

    Micron-BERT's features stay private: the first fit holds the held-out scores and p values instead.
    """
    features_path = packer.source_directory / "features.h5"
    packer.pack_stored_tables(features_path)
    packer.pack_result_tables("folds")
    if not packer.fit_paths:
        return {}
    features = load_tables(features_path)
    _, positive_group = features["groups"]
    summaries = summarize_participants(features)
    held_out = evaluate_paper(packer.fit_paths, summaries, positive_group, packer.step_configs["score"])
    for index, path in enumerate(packer.fit_paths):
        fit = storage.load_tree(path, keys=())
        if index == 0:
            fit |= {"scores": held_out.scores[:, None], "p_values": held_out.p_values}
        storage.save_tree(packer.get_output_path(path), fit)
    return {"paper": f"Micron-BERT learns from images of the face, and its features show them. {HELD_OUT_NOTE}"}
