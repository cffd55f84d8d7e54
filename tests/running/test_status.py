"""`hgsfi status` on running, killed and finished batches, and the causes of failure."""

import json
import shutil
import subprocess
import sys
import time

import pytest

from hgsfi_dist.cli.main import main
from hgsfi_dist.running.failures import Failure, causes
from tests.batch.support import ROOT, faulty_command, started, stored_runs, wait_until


@pytest.fixture
def status(capsys):
    def shown(folder):
        capsys.readouterr()
        assert main(["status", str(folder)]) == 0
        return capsys.readouterr().out

    return shown


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_a_batch_is_followed_from_running_through_a_kill_to_its_end(tmp_path, status, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out, slow = tmp_path / "my results", tmp_path / "slow"
    slow.touch()
    words = ["-m", "faulty.fault='',raise,exit", "faulty.duration=0.5", f"faulty.slow_while={slow}", "runs=100"]
    with started(faulty_command(out, *words, "cluster.cpus=1", "problems=4.9")) as job:
        wait_until(lambda: stored_runs(out) >= 3 and "a second; " in status(out))
        running = status(out)
    assert f"as process {job.pid}" in running
    assert "Runs: 300 planned" in running
    assert "To resume" not in running

    before, killed = contents(out), status(out)
    assert contents(out) == before
    assert "its process was killed" in killed
    assert f"failed, {300 - stored_runs(out)} left" in killed
    assert killed.count("ZeroDivisionError: asked to") == killed.count("SystemExit: 3") == 1

    slow.unlink()
    resumed = subprocess.run(killed.splitlines()[-1], shell=True, capture_output=True, text=True, timeout=300)
    assert resumed.returncode == 1
    ended = status(out).splitlines()
    assert ended[:2] == [f"{out}: finished", "Runs: 300 planned, 100 done, 200 failed, 0 left"]
    lines = [line for line in ended if line.startswith("  100 runs on 4.9: ")]
    assert [resumed.stderr.count(f"{line}\n") for line in lines] == [1, 1]
    assert ended[-2] == "To try the failed runs again:"

    # Another node's process cannot be looked up, so a recent beat must do.
    beat = json.loads((out / ".progress.json").read_text()) | {"host": "elsewhere", "ended": False}
    for age, state in ((5, "running on elsewhere"), (600, "stopped")):
        (out / ".progress.json").write_text(json.dumps(beat | {"time": time.time() - age}))
        (part := next(out.glob("runs/*.parquet"))).write_bytes(b"half")
        assert f"{out}: {state}" in status(out)
    assert f"{part} is damaged" in status(out)


def test_a_folder_of_the_first_release_is_read_quickly(tmp_path, status):
    out = shutil.copytree(ROOT / "tests/store/format_1", tmp_path / "old")
    assert "Runs: 10 planned, 9 done, 1 failed, 0 left" in status(out)
    script = (
        f"import sys; from hgsfi_dist.cli.main import main; main(['status', {str(out)!r}])\n"
        "sys.exit(str({'numba', 'ray', 'pandas', 'scipy', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stderr == b"set()\n"


def test_what_is_no_batch_is_refused(tmp_path, capsys):
    assert main(["status", str(tmp_path)]) == main(["status"]) == 2
    assert "not the folder of a batch" in capsys.readouterr().err


def test_causes_stay_few_and_on_one_line_each():
    quoting = [Failure(f"p{seed}", f"ValueError: bad\nseed {seed} (a.py, line 3)") for seed in range(50)]
    assert causes([Failure("p", "KeyError: 1"), *quoting]) == [
        "  50 runs on 50 problems, such as: ValueError: bad seed 0 (a.py, line 3)",
        "  1 run on p: KeyError: 1",
    ]
    assert len(causes(quoting[:2])) == 2
    *shown, rest = causes(Failure("p", f"{'long ' * 200}{letter} (a.py, line 3)") for letter in "abcdefghijkl")
    assert all(len(line) < 350 and line.endswith("... (a.py, line 3)") for line in shown)
    assert rest.startswith("  2 runs with 2 other causes")
