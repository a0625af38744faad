import json
import shutil
import subprocess
import sys

import pytest

from chaos.services.embedding.embedder import BUILT_IN
from chaos.services.embedding.files import CONFIG, FILES
from tests.support.embedding import fetched_folder
from tests.support.installation import ROOT
from tests.support.service import free_port
from tests.support.standins.hub import FakeHub
from tests.support.standins.model import fails


@pytest.fixture
def hub(chaos, tmp_path):
    """An empty cache, and a mirror with no files yet."""
    with FakeHub({}) as server:
        chaos.settings.update(EMBEDDING_MODEL="", HF_HUB_CACHE=str(tmp_path / "cache"), HF_ENDPOINT=server.url)
        yield server
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)


def finding(chaos, **settings):
    checks = json.loads(chaos.run("doctor", "--json", **settings).stdout)["checks"]
    return next(check for check in checks if check["name"] == "embedding")


def test_only_init_fetches_and_only_once(chaos, hub):
    hub.files = {name: (fetched_folder() / name).read_bytes() for name in FILES}
    missing = finding(chaos)
    assert missing["status"] == "warn" and "by words" in missing["detail"] and "chaos init" in missing["fix"]
    chaos.once("export crashes")
    assert not hub.requests

    done = chaos.run("init", HF_TOKEN="hf_token_canary")
    assert done.returncode == 0 and "The embedding model is in" in done.stderr
    assert {token for _, _, token in hub.requests} == {None}
    hub.requests.clear()
    assert chaos.run("init").stderr == ""
    fetched = finding(chaos)
    assert fetched["status"] == "ok" and f"{BUILT_IN}, 384 dimensions" in fetched["detail"]
    assert not hub.requests


def test_the_files_come_from_the_mirror_even_when_it_offers_xet(chaos, hub):
    hub.files = {name: (fetched_folder() / name).read_bytes() for name in FILES}
    hub.offers_xet = True
    assert "The embedding model is in" in chaos.run("init", HF_HUB_DISABLE_XET="0").stderr
    assert not [path for _, path, _ in hub.requests if "/resolve/" not in path]


def test_init_succeeds_without_a_network(chaos, hub):
    done = chaos.run("init", HF_ENDPOINT=f"http://127.0.0.1:{free_port()}")
    assert done.returncode == 0 and chaos.home.database.exists()
    assert "was not fetched" in done.stderr and "HF_ENDPOINT" in done.stderr and "Retrying" not in done.stderr


def test_a_mirror_may_be_named_in_the_env_file_and_its_files_are_checked(chaos, hub, tmp_path):
    hub.files = {CONFIG: b'{"model_type": "another"}'}
    chaos.home.env_file.write_text(f"HF_ENDPOINT={hub.url}/\n")
    del chaos.settings["HF_ENDPOINT"]
    # Should the file be ignored, this proxy keeps the request on this machine.
    assert "not the pinned file" in chaos.run("init", HTTPS_PROXY=hub.url).stderr
    assert not any(b"another" in path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file())


@pytest.mark.parametrize("choice", ["off", "a/folder", "server"])
def test_init_fetches_nothing_for_another_choice(chaos, hub, choice):
    done = chaos.run("init", EMBEDDING_MODEL=choice, EMBEDDING_BASE_URL=hub.url if choice == "server" else "")
    assert (done.returncode, done.stderr, hub.requests) == (0, "", [])


def test_doctor_on_a_server_a_wrong_folder_and_none(chaos, model):
    assert "vectors@127.0.0.1, 64 dimensions" in finding(chaos, **model.embedding_settings)["detail"]
    model.embedding_script.append(fails(401))
    refused = finding(chaos, **model.embedding_settings)
    assert refused["status"] == "fail" and "401" in refused["detail"]
    assert finding(chaos, EMBEDDING_MODEL="nowhere")["status"] == "fail"
    off = finding(chaos)
    assert off["status"] == "warn" and "by words" in off["detail"]


def test_set_up_tries_once_for_a_run_and_insists_for_the_tests(chaos, hub, tmp_path):
    def fetch_for(purpose, **settings):
        hub.requests.clear()
        script = 'set -eu; root=$1; source "$root/scripts/setup.sh"; venv=$2 python=$3; fetch_model "$4"'
        command = ["bash", "-c", script, "bash", ROOT, tmp_path, sys.executable, purpose]
        done = subprocess.run(command, env=chaos.environment(**settings), capture_output=True)
        return done.returncode, bool(hub.requests)

    assert fetch_for("run") == (0, True)
    assert fetch_for("run") == (0, False)
    assert fetch_for("test", EMBEDDING_MODEL="off") == (1, True)
