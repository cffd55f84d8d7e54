"""`run_batch`, through real Ray, against the command."""

import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest
import ray
import rich.console

from hgsfi_dist import InputError, load_results, run_batch
from hgsfi_dist.batch.options import ClusterOptions, Progress
from hgsfi_dist.batch.session import ray_session
from hgsfi_dist.cli.main import main
from hgsfi_dist.running.progress import say, shown_progress
from tests.batch.support import FAULTY, ROOT, assert_same_results, offline, started, stored_runs, wait_until

SMALL = {"ga": {"population": 40, "generations": 3}, "cluster.cpus": 1}
ONE = {"suite": "thesis", "problems": ["4.10"], **SMALL}

INTERRUPTED_AND_RESUMED = """
import json, signal, sys
from hgsfi_dist import run_batch

job = {"suite": "thesis", "problems": ["4.1"], "method": "%s", "runs": 40, "out": sys.argv[1], "cluster.cpus": 1}
job["faulty"] = {"duration": 0.5, "slow_while": sys.argv[2]}
try:
    run_batch(job)
except KeyboardInterrupt:
    print("interrupted", flush=True)
    input()
print(json.dumps([len(run_batch(job).runs), signal.getsignal(signal.SIGINT) is signal.default_int_handler]))
"""


def test_it_makes_the_commands_folder_and_records_a_command_that_finds_it_complete(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    sweep = {"ga.mutation_rate": np.array([0.01, 0.1]), "primitives": [["+", "*"], ["+", "sin"]], "seed": "range(2)"}
    batch = run_batch(ONE, runs=2, sweep=sweep, fit_pool=False, start_formulas=["x + x"])
    assert capsys.readouterr().err.endswith("16/16 runs\n")
    assert batch.path.parent.name == "results"
    assert (batch.path / "report.html").is_file()
    assert len(pd.read_parquet(batch.path / "summary.parquet")) == len(batch.summary) == 8
    assert main([*batch.commands[0].command[3:], f"out={batch.path}"]) == 0
    assert "16/16 runs, 16 already stored" in capsys.readouterr().err
    assert_same_results(batch, load_results(batch.path))


def test_a_table_with_odd_names_gets_its_predictions(tmp_path, capsys):
    speed, size = np.random.default_rng(0).uniform(1, 2, (2, 30))
    table = pd.DataFrame({"speed, mean": speed, "${size} [m]": size, "null": 3 * speed * size})
    table.to_csv(path := tmp_path / "pump's [2], é.csv", index=False)
    data = {"path": path, "target": "null", "inputs": table.columns[:2]}
    batch = run_batch(SMALL, data=data, method="hgsfi", out=tmp_path / "out", progress=False)
    assert capsys.readouterr() == ("", "")
    assert len(pd.read_csv(tmp_path / "out" / "predictions.csv")) == 30
    assert main(batch.commands[0].command[3:]) == 0
    assert "1 already stored" in capsys.readouterr().err


def test_calls_from_two_threads_take_turns_and_leave_no_process(tmp_path):
    before = psutil.Process().children(recursive=True)
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(lambda name: run_batch(ONE, runs=3, out=tmp_path / name), "ab")
    assert len(first.runs) == 3
    assert_same_results(first, second)
    assert not ray.is_initialized()
    assert set(psutil.Process().children(recursive=True)) <= set(before)


def test_the_users_own_ray_is_used_and_left_as_it_was(tmp_path):
    with ray_session(ClusterOptions(cpus=1)):
        theirs = ray.put("theirs")
        assert len(run_batch(ONE, runs=2, out=tmp_path, sweep="mutation_by_crossover").runs) == 12
        assert ray.get(theirs) == "theirs"
        wait_until(lambda: ray.available_resources().get("CPU") == 1)


def test_one_process_joins_a_cluster_again_and_again_and_leaves_it_running(tmp_path, on_loopback):
    with started(offline([sys.executable, "-m", "tests.running.on_a_cluster", tmp_path]), env=on_loopback) as script:
        _, messages = script.communicate(timeout=240)
    assert script.returncode == 0, messages


def test_ctrl_c_saves_and_raises_and_the_same_process_can_resume(tmp_path):
    (slow := tmp_path / "slow").touch()
    command = [sys.executable, "-c", INTERRUPTED_AND_RESUMED % FAULTY, tmp_path / "out", slow]
    with started(command, stdin=subprocess.PIPE) as job:
        wait_until(lambda: stored_runs(tmp_path / "out"))
        job.send_signal(2)
        assert job.stdout.readline() == "interrupted\n"
        saved = stored_runs(tmp_path / "out")
        assert not job.children()
        slow.unlink()
        out, err = job.communicate("\n", timeout=120)
    assert json.loads(out) == [40, True]
    assert f"with {saved} of 40 runs saved. To resume, call run_batch again" in err
    assert f"{saved} already stored" in err


def test_failed_runs_are_rows_and_each_cause_is_said_once(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    sweep = {"faulty.fault": ["", "raise", "exit"]}
    batch = run_batch(suite="thesis", problems=["4.9", "4.10"], method=FAULTY, runs=2, sweep=sweep, out=tmp_path)
    assert batch.runs.status.value_counts().to_dict() == {"failed": 8, "ok": 4}
    said = capsys.readouterr().err
    assert said.count("asked to") == said.count("4 runs on 4.9, 4.10: ZeroDivisionError: asked to") == 1
    assert said.count("SystemExit: 3") == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rnus": 3}, "did you mean runs"),
        ({"problems": [4.10]}, "must be text"),
        ({"runs": [1, 2]}, "write sweep={'runs'"),
        ({"method": ["hgsfi", "miso"]}, "write sweep={'method'"),
        ({"ga.population": 9}, "given twice"),
        ({"runs": 1, "sweep": {"runs": [1, 2]}}, "both set and swept"),
        ({"sweep": {"runs": 3}}, "needs a list"),
        ({"sweep": {"runs": []}}, "needs a list"),
        ({"sweep": ["runs"]}, "must map keys"),
        ({"sweep": {"cluster.hang_seconds": [5, 6]}}, "cannot be swept"),
        ({"data": pd.DataFrame({"x": [1]})}, "takes no table"),
        ({"method": 3}, "unknown method"),
    ],
)
def test_a_refusal_is_one_line_and_makes_no_folder(keys, message, tmp_path):
    with pytest.raises(InputError, match=message) as refusal:
        run_batch(**ONE | keys, out=tmp_path / "out")
    assert "\n" not in str(refusal.value)
    assert not any(tmp_path.iterdir())


def test_a_dry_run_prints_the_plan(tmp_path, capsys):
    assert run_batch(ONE, runs=7, out=tmp_path / "out", dry_run=True) is None
    assert "7 runs of hgsfi" in capsys.readouterr().out
    assert not any(tmp_path.iterdir())


def test_a_notebook_gets_a_bar_that_redraws_in_place(monkeypatch):
    monkeypatch.setattr(rich.console, "_is_jupyter", lambda: True)
    monkeypatch.setattr(sys, "stderr", cell := io.StringIO())
    with shown_progress("Title") as show:
        for finished in range(11):
            show(Progress(10, finished=finished, best="y = x"))
        say("A notice")
    title, notice, bar = cell.getvalue().removesuffix("\n").split("\n")
    assert (title, notice.split("\r")[-1]) == ("Title", "A notice")
    assert bar.split("\r")[-1].rstrip().endswith("########## 10/10 runs")


def test_importing_the_package_loads_nothing():
    script = "import sys, hgsfi_dist; print([name for name in sys.modules if name.startswith(('hgsfi_', 'numpy'))])"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert sorted(json.loads(loaded.replace("'", '"'))) == ["hgsfi_dist", "hgsfi_dist.errors"]
