"""The face model's download, against a server on this machine, and the check of a user's copy."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pooch
import pytest

from faceflow.errors import InputError
from faceflow.tracking.model_registry import MODEL_SHA256, copy_model, fetch_model, resolve_model_path

CONTENT = b"a model" * 1000
CONTENT_SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def cached_path(tmp_path, monkeypatch):
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache" / name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache" / "faceflow" / "face_landmarker.task"


@pytest.fixture
def url(tmp_path):
    (tmp_path / "served").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/served"
        server.shutdown()


def test_model_is_downloaded_again_only_if_the_cached_copy_is_corrupt(cached_path, url, tmp_path):
    assert fetch_model(url, CONTENT_SHA256).read_bytes() == CONTENT
    cached_path.write_bytes(CONTENT[:10])
    assert fetch_model(url, CONTENT_SHA256).read_bytes() == CONTENT
    (tmp_path / "served").unlink()
    assert fetch_model(url, CONTENT_SHA256) == cached_path
    assert cached_path.read_bytes() == CONTENT


def test_download_with_another_hash_is_rejected_and_not_cached(cached_path, url):
    with pytest.raises(InputError, match="does not have the SHA-256"):
        fetch_model(url, "0" * 64)
    assert list(cached_path.parent.iterdir()) == []


def test_failed_download_names_the_url_and_the_cache_path(cached_path, url):
    with pytest.raises(InputError) as error_info:
        fetch_model(f"{url}-absent", CONTENT_SHA256)
    assert f"Get {url}-absent" in str(error_info.value)
    assert f"put it at {cached_path}" in str(error_info.value)


def test_copy_of_the_real_model_has_the_expected_hash(face_model, tmp_path):
    copy_model(tmp_path / "copy.task", str(face_model))
    assert hashlib.sha256((tmp_path / "copy.task").read_bytes()).hexdigest() == MODEL_SHA256


def test_user_file_that_is_not_a_model_is_rejected(tmp_path):
    (tmp_path / "page.task").write_text("<html>")
    with pytest.raises(InputError, match=r"page\.task: faces\.model must be"):
        resolve_model_path(tmp_path / "page.task")
