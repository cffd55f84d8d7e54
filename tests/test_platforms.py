"""What uv.lock would install on the systems that the manual names."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LOCK = (ROOT / "uv.lock").read_text(encoding="utf-8")
PURE_PYTHON_WITHOUT_WHEELS = {"antlr4-python3-runtime", "odfpy", "hgsfi-dist"}
SYSTEMS = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"]


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
@pytest.mark.parametrize("system", SYSTEMS)
def test_everything_installs_without_a_compiler(tmp_path, system):
    packages = {package["name"] for package in tomllib.loads(LOCK)["package"]} - PURE_PYTHON_WITHOUT_WHEELS
    command = ["uv", "sync", "--frozen", "--offline", "--dry-run", "--all-extras", f"--python={sys.executable}"]
    command += [f"--python-platform={system}", *(f"--no-build-package={name}" for name in packages)]
    environment = os.environ | {"UV_PROJECT_ENVIRONMENT": str(tmp_path / "environment")}
    ended = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert "+ ray==" in ended.stderr
    if system == SYSTEMS[0]:
        assert "+ pyoperon==" in ended.stderr


def test_the_lock_names_only_the_public_index():
    assert set(re.findall(r"://([^/\"]+)", LOCK)) == {"pypi.org", "files.pythonhosted.org"}
