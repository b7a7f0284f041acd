"""`all` and the bundles, on the smallest demos, in a directory whose name has a space and an accent."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from zipfile import ZipFile

import h5py
import pandas as pd
import pytest

from faceflow.analysis.bundle_policy import WITHHELD_COLUMNS, WITHHELD_TABLES
from faceflow.analysis.listing import Listing, read_result_listing
from faceflow.analysis.step import Job
from faceflow.bundles.writer import write_bundle
from faceflow.cli.prune import delete_stale_files
from faceflow.pruning.scope import PruneScope
from faceflow.pruning.stale_files import find_stale_files
from faceflow.report.figure_files import get_figure_name, publish_figures
from faceflow.studies.registry import get_study
from faceflow.workflow.demo_guard import has_real_results
from harness import FACEFLOW_COMMAND, SMALL_CONFIG_ARGUMENTS

METHODS_NOT_REFITTED = {
    "cit": [],
    "emotion": [],
    "pain": ["faceflow", "paper"],
    "deepfake": ["paper"],
    "spotting": ["paper"],
    "ados": ["paper"],
}
BUNDLED_STUDY_NAMES = list(METHODS_NOT_REFITTED)
ARGUMENTS = ["all", *(f"{name}_bundle" for name in BUNDLED_STUDY_NAMES), *SMALL_CONFIG_ARGUMENTS]


@pytest.fixture(scope="module")
def project(tmp_path_factory, faceflow):
    """A project with all results. The first run is killed with all its jobs; a second is refused while it lasts."""
    directory = tmp_path_factory.mktemp("mes données")
    command = [*FACEFLOW_COMMAND, *ARGUMENTS]
    with subprocess.Popen(
        command, cwd=directory, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as first_run:
        try:
            next(line for line in first_run.stderr if "Finished jobid" in line)
            os.killpg(first_run.pid, signal.SIGSTOP)
            assert "another run is at work" in faceflow(directory, *ARGUMENTS).stderr
        finally:
            with suppress(ProcessLookupError):
                os.killpg(first_run.pid, signal.SIGKILL)
    process = faceflow(directory, *ARGUMENTS)
    assert process.returncode == 0, process.stderr
    return directory


@pytest.fixture
def results_copy(project, study_name, tmp_path, monkeypatch):
    """A copy of one study's results, in the working directory."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(project / "results" / study_name, Path("results", study_name))


def add_user_files(results_directory):
    """Write a user's files into every directory, and return their paths."""
    directories = [results_directory, *results_directory.rglob("*/")]
    paths = [directory / f"Roe{suffix}" for directory in directories for suffix in (".tsv", ".h5", ".json", ".png")]
    for path in paths:
        path.write_text("subject\tname\nperson-01\tJane Roe\n")
    return paths


def read_archive(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def list_hdf5_members(content):
    member_names = []
    with h5py.File(io.BytesIO(content)) as file:
        file.visit(member_names.append)
    return member_names


def list_figure_names(results_directory):
    return {path.name for path in results_directory.glob("figures/*.png")}


def test_second_run_has_nothing_to_do(project, faceflow):
    assert "Nothing to be done" in faceflow(project, *ARGUMENTS).stderr


def test_index_links_every_report(project):
    html = (project / "results/index.html").read_text(encoding="utf-8")
    links = re.findall(r'href="(.*?)"', html)
    assert len(links) == 7
    assert all((project / "results" / link).is_file() for link in links)
    assert html.count("Simulated data.") == 7


@pytest.mark.parametrize("study_name", [*BUNDLED_STUDY_NAMES, "faces"])
def test_report_states_its_provenance(project, study_name):
    results_directory = project / "results" / study_name
    html = (results_directory / "report.html").read_text(encoding="utf-8")
    input_paths = [path for path in results_directory.glob("demo/**/*.*") if not path.name.startswith(".")]
    expected_hashes = {sha256(path.read_bytes()).hexdigest() for path in input_paths}
    assert set(pd.read_csv(results_directory / "inputs.tsv", sep="\t")["sha256"]) == expected_hashes
    for expected_text in (min(expected_hashes), f"pandas {pd.__version__}", "seed 0", "samples: demo"):
        assert expected_text in html
    assert str(project) not in html


@pytest.mark.parametrize("study_name", BUNDLED_STUDY_NAMES)
def test_bundle_contains_no_name_path_or_face(project, study_name):
    private_texts = {"person-0", "knows-0", "unaware-0", "données", str(project.parent)}
    for events_path in project.glob(f"results/{study_name}/demo/*_events.tsv"):
        private_texts.update(pd.read_csv(events_path, sep="\t")["item"].dropna())
    files = read_archive(project / "results" / study_name / "bundle.zip")
    assert list(json.loads(files["bundle.json"])["given"]) == METHODS_NOT_REFITTED[study_name]
    for name, content in files.items():
        assert not [text for text in private_texts if text.encode() in name.encode() + content], name
        if name.endswith(".h5"):
            assert not re.search("landmarks|crops|pairs", " ".join(list_hdf5_members(content))), name


@pytest.mark.parametrize("study_name", BUNDLED_STUDY_NAMES)
def test_bundle_reproduces_the_numbers_and_figures(project, faceflow, tmp_path, study_name):
    results_directory = project / "results" / study_name
    process = faceflow(tmp_path, "reproduce", results_directory / "bundle.zip")
    assert process.returncode == 0, process.stderr
    assert "The numbers match" in process.stdout
    assert list_figure_names(tmp_path / "bundle-reproduced/results") == list_figure_names(results_directory)


@pytest.mark.parametrize(
    ("updates_checksum", "expected_message"),
    [(False, "checksum of results/folds.tsv is wrong"), (True, "do not match")],
)
def test_bundle_with_changed_folds_fails_to_reproduce(project, faceflow, tmp_path, updates_checksum, expected_message):
    files = read_archive(project / "results/emotion/bundle.zip")
    folds = pd.read_csv(io.BytesIO(files["results/folds.tsv"]), sep="\t")
    files["results/folds.tsv"] = folds.assign(fold=1 + folds.index % 2).to_csv(sep="\t", index=False).encode()
    if updates_checksum:
        manifest = json.loads(files["bundle.json"])
        manifest["sha256"]["results/folds.tsv"] = sha256(files["results/folds.tsv"]).hexdigest()
        files["bundle.json"] = json.dumps(manifest)
    with ZipFile(tmp_path / "changed.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    process = faceflow(tmp_path, "reproduce", "changed.zip")
    assert process.returncode == 1
    assert expected_message in process.stderr


@pytest.mark.parametrize("study_name", BUNDLED_STUDY_NAMES)
def test_every_table_and_column_is_allowed_or_withheld(project, study_name):
    results_directory = project / "results" / study_name
    study = get_study(study_name)
    policy = study.bundle_policy
    table_paths = [path for path in results_directory.glob("*.tsv") if path.stem not in WITHHELD_TABLES]
    figure_paths = list(results_directory.glob("figures/*.tsv"))
    assert {path.stem for path in table_paths} == {*policy.tables, "inputs"}
    assert set(map(get_figure_name, figure_paths)) <= set(study.report.captions)
    columns = {name for path in table_paths + figure_paths for name in pd.read_csv(path, sep="\t", nrows=0)}
    assert {name for name in columns if not policy.allows_column(name)} <= {*WITHHELD_COLUMNS, "simulated"}


@pytest.mark.parametrize("study_name", BUNDLED_STUDY_NAMES)
def test_user_files_and_columns_do_not_change_the_bundle(results_copy, study_name):
    bundle_path = results_copy / "bundle.zip"
    expected = read_archive(bundle_path)
    for path in (*results_copy.glob("*.tsv"), *results_copy.glob("*figures/*.tsv")):
        table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
        table.assign(full_name="Jane Roe").to_csv(path, sep="\t", index=False)
    add_user_files(results_copy)
    manifest = json.loads(expected["bundle.json"])
    job = Job(
        study=get_study(study_name),
        directory=results_copy,
        settings={"steps": manifest["steps"]},
        inputs={"fits": [results_copy / name for name in manifest["fits"]]},
        outputs={"bundle": bundle_path},
    )
    write_bundle(job)
    assert read_archive(bundle_path) == expected


@pytest.mark.parametrize("study_name", ["spotting"])
def test_publishing_figures_keeps_user_files_and_drops_obsolete_figures(results_copy, study_name):
    expected = {path.name for path in results_copy.glob("figures/*")} | {"timeline_mine.png"}
    (results_copy / "figures/timeline_mine.png").touch()
    (results_copy / "figures/timeline_002.png").touch()
    publish_figures(results_copy / ".figures", results_copy / "figures", get_study(study_name).report.captions)
    assert {path.name for path in results_copy.glob("figures/*")} == expected


@pytest.mark.parametrize("study_name", BUNDLED_STUDY_NAMES)
def test_pruning_leaves_no_trace_of_an_unlisted_subject(results_copy, study_name):
    assert not has_real_results(results_copy)
    scope = PruneScope(get_study(study_name))
    subject = "knows-01" if study_name == "cit" else "person-01"
    shutil.rmtree(results_copy / "demo")
    ids = read_result_listing(results_copy / "inputs.tsv").ids
    subjects = read_result_listing(results_copy / "folds.tsv").subjects
    user_paths = set(add_user_files(results_copy))
    assert find_stale_files(scope, Listing(ids, subjects)).derived_paths == []

    listing = Listing(frozenset(name for name in ids if subject not in name), subjects - {subject})
    stale_files = find_stale_files(scope, listing)
    assert results_copy / "bundle.zip" in stale_files.derived_paths
    assert not [path for path in stale_files.derived_paths if re.search("person-02|unaware-01", path.name)]

    delete_stale_files({results_copy: stale_files})
    assert [path for path in user_paths if not path.exists()] == []
    remaining_paths = {path for path in results_copy.rglob("*") if path.is_file()} - user_paths
    assert not [path for path in remaining_paths if subject.encode() in bytes(path) + path.read_bytes()]
    # An entry of the recording cache belongs to one recording, although its name is a hash.
    pooled_paths = [path for path in remaining_paths if not re.search("person-|unaware-|batch-|exports-", path.name)]
    pooled_names = {path.name for path in pooled_paths if path.parent.name not in ("checksums", "cache")}
    assert pooled_names <= {"hashes.json", ".snakemake_timestamp"}


@pytest.mark.parametrize("study_name", ["spotting"])
def test_pruning_keeps_an_elan_file_that_a_coder_saved(results_copy, study_name):
    edited_path = min(results_copy.glob("elan/*.eaf"))
    unedited_path = shutil.copy(edited_path, edited_path.with_suffix(".2.eaf"))
    edited_path.write_text(edited_path.read_text().replace("movement", "checked"))
    stale_files = find_stale_files(PruneScope(get_study(study_name)), Listing())
    assert stale_files.edited_paths == [edited_path]
    assert edited_path not in stale_files.derived_paths
    assert unedited_path in stale_files.derived_paths


def test_snakemake_report_has_the_figure_captions(project, faceflow):
    process = faceflow(project, "pain_report", *SMALL_CONFIG_ARGUMENTS, "--report", "all.html")
    assert process.returncode == 0, process.stderr
    assert "The dashed line is that over all sequences" in (project / "all.html").read_text(encoding="utf-8")


def test_corrupt_files_are_reported_or_recomputed_without_changing_the_tables(project, faceflow):
    results_directory = project / "results/emotion"
    arguments = ["emotion_report", *SMALL_CONFIG_ARGUMENTS]
    expected_predictions = (results_directory / "predictions.tsv").read_bytes()
    truncated_path, overwritten_path, *_ = sorted(results_directory.glob("flow/*.h5"))
    truncated_path.write_bytes(truncated_path.read_bytes()[:999])
    content = overwritten_path.read_bytes()
    overwritten_path.write_bytes(content[:9000] + b"oops" + content[9004:])
    (results_directory / "crops" / overwritten_path.name).unlink()
    (results_directory / "work/summaries/values" / overwritten_path.name).unlink()
    (results_directory / "features.h5").unlink()

    process = faceflow(project, *arguments)
    assert f"cannot use results/emotion/flow/{overwritten_path.name}: it is damaged" in process.stderr
    assert "Traceback" not in process.stderr
    overwritten_path.unlink()
    assert faceflow(project, *arguments).returncode == 0
    assert (results_directory / "predictions.tsv").read_bytes() == expected_predictions
