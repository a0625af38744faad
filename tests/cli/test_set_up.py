"""scripts/setup.sh with the real pip, on a checkout whose only pins are a few empty packages."""

import os
import subprocess
import zipfile

import pytest

from scripts.install_packages import pip_settings, uv_environment
from tests.support.installation import ROOT, write

NAMES = [f"sample{number}" for number in range(5)]


def build_wheel(folder, name, version):
    files = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", f"VERSION = {version}\n")
        for file, text in files.items():
            wheel.writestr(f"{name}-{version}.dist-info/{file}", text)


@pytest.fixture
def set_up(tmp_path):
    def run(**versions):
        write(tmp_path, {"requirements.txt": "".join(f"{name}=={versions.get(name, 1)}\n" for name in NAMES)})
        script = 'set -eu; root=$1; source "$2"; fetch_model() { :; }; missing_programs() { :; }; set_up run'
        return in_checkout(tmp_path, "-c", script, "bash", tmp_path, ROOT / "scripts/setup.sh")

    installer = (ROOT / "scripts/install_packages.py").read_bytes()
    settings = f"[install]\nno-index = true\nfind-links = {tmp_path}\n"
    write(tmp_path, {"pip.conf": settings, "scripts/install_packages.py": installer, "chaos/worker.py": ""})
    write(tmp_path, {"requirements-ocr.txt": "recognition==1\n"})
    for name in NAMES:
        build_wheel(tmp_path, name, 1)
    return run


def in_checkout(folder, *arguments):
    environment = {"PATH": os.environ["PATH"], "PIP_CONFIG_FILE": str(folder / "pip.conf"), "HOME": str(folder)}
    return subprocess.run(["bash", *arguments], env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_chaos_runs_where_recognition_cannot_be_installed_and_tries_again_only_when_asked(tmp_path, set_up):
    done = set_up()
    assert done.returncode == 0 and "could not install text recognition" in done.stderr
    assert list(tmp_path.glob(".venv/lib/*/site-packages/sample0.py"))
    build_wheel(tmp_path, "recognition", 1)
    assert set_up().stderr == ""

    quiet = (ROOT / "scripts/setup.sh").read_text() + "fetch_model() { :; }; missing_programs() { :; }\n"
    write(tmp_path, {"scripts/setup.sh": quiet, "scripts/run": (ROOT / "scripts/run").read_text()})
    write(tmp_path, {"bot.py": "import recognition, sys; print(sys.argv[1:])"})
    assert in_checkout(tmp_path, tmp_path / "scripts/run", "--with-ocr", "doctor").stdout == "['doctor']\n"


@pytest.mark.slow
def test_pins_come_from_pips_own_settings_are_compiled_and_follow_a_change(tmp_path, set_up):
    build_wheel(tmp_path, "recognition", 1)
    done = set_up()
    assert done.returncode == 0 and "Installing collected" in done.stderr and not done.stdout
    assert len(list(tmp_path.glob(".venv/lib/*/site-packages/__pycache__/sample*.pyc"))) == len(NAMES)
    assert list(tmp_path.glob(".venv/lib/*/site-packages/recognition.py"))
    assert list(tmp_path.glob("chaos/__pycache__/worker.*.pyc"))
    assert set_up().stderr == ""

    failed = set_up(sample3=2)
    assert failed.returncode == 1 and "sample3==2" in failed.stderr and "Run this again" in failed.stderr
    build_wheel(tmp_path, "sample3", 2)
    assert set_up(sample3=2).returncode == 0
    assert next(tmp_path.glob(".venv/lib/*/site-packages/sample3.py")).read_text() == "VERSION = 2\n"


def test_uv_is_given_the_settings_that_pip_would_use():
    listing = r"""
:env:.index-url='https://first.example/simple'
download.proxy='http://other.example'
global.cert='/global.pem'
global.find-links='\n/a\n/b'
global.index-url='https://second.example/simple'
global.proxy='http://proxy.example'
install.cert='/install.pem'
install.trusted-host='first.example'
"""
    given = uv_environment(pip_settings(listing), {"UV_INDEX": "https://third.example", "REQUESTS_CA_BUNDLE": "/x.pem"})
    assert given["UV_INDEX_URL"] == "https://first.example/simple" and "UV_INDEX" not in given
    assert (given["SSL_CERT_FILE"], given["https_proxy"]) == ("/install.pem", "http://proxy.example")
    assert (given["UV_FIND_LINKS"], given["UV_INSECURE_HOST"]) == ("/a,/b", "first.example")


def test_a_setting_that_uv_cannot_be_given_leaves_the_work_to_pip():
    assert uv_environment({"keyring-provider": "import"}, {}) is None
