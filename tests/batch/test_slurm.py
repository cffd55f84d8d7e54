"""jobs/slurm.sbatch on a real Slurm, in namespaces that have only loopback and vanish afterwards.

As root, with Debian's slurmctld, slurmd, slurm-client and munge: HGSFI_TEST_SLURM=1 pytest tests/batch/test_slurm.py
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from platformdirs import user_cache_path

from hgsfi_dist import load_results, run_batch
from hgsfi_dist.batch.processes import is_alive
from tests.batch.support import FAULTY, ROOT, assert_same_results, started, stored_runs, wait_until, without_flock

pytestmark = pytest.mark.skipif(not os.environ.get("HGSFI_TEST_SLURM"), reason="run on request: HGSFI_TEST_SLURM=1")

CACHE = Path(os.environ.get("HGSFI_CACHE") or user_cache_path("hgsfi-dist"))
PATIENCE = 600
PROBLEM = ["+suite=thesis", "problems=[4.1]"]
SMALL_JOB = [*PROBLEM, "method=hgsfi", "runs=6"]
LONG_RUNS = 600


class Site:
    def __init__(self, first_process, work):
        self.first_process, self.work = first_process, work
        self.variables = {
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/usr/sbin:/bin:/sbin",
            "SLURM_CONF": "/run/slurm/slurm.conf",
            "PYTHONPATH": str(ROOT),
            "HGSFI_CACHE": str(CACHE),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # the nodes' address is loopback
        }

    def run(self, *command, user="root", **variables):
        home = "/mnt" if user == "root" else f"/mnt/{user}"
        inside = ["nsenter", "--all", f"--target={self.first_process.pid}"]
        as_user = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", "env", f"--chdir={home}"]
        words = [*inside, *as_user, f"HOME={home}", *(f"{name}={value}" for name, value in variables.items())]
        ended = subprocess.run([*words, *map(str, command)], env=self.variables, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout.strip()

    def leftovers(self):
        """The users' processes and temporary files."""
        family = self.first_process.children(recursive=True)
        running = [process.name() for process in family if is_alive(process) and process.uids().real]
        return running + self.run("find", "/tmp", "/dev/shm", "!", "-user", "root").split()


class Job:
    def __init__(self, site, words, user="first", nodes=1, **variables):
        options = ["--parsable", f"--nodes={nodes}", "--cpus-per-task=1"]
        self.site, self.home = site, site.work / user
        self.number = site.run("sbatch", *options, ROOT / "jobs/slurm.sbatch", *words, user=user, **variables)
        self.out = self.home / f"results/slurm-{self.number}"

    def __getitem__(self, field):
        return self.site.run("squeue", "--noheader", "--states=all", f"--jobs={self.number}", f"--Format={field}")

    @property
    def log(self):
        return path.read_text() if (path := self.home / f"slurm-{self.number}.out").exists() else ""

    def wait_for(self, condition):
        def met():
            time.sleep(1)
            ended = self["State"] in ("COMPLETED", "FAILED", "TIMEOUT", "CANCELLED")
            outcome = condition()
            assert outcome or not ended, self.log
            return outcome

        wait_until(met, PATIENCE)

    def ends(self, state="COMPLETED"):
        self.wait_for(lambda: self["State"] == state)


class LongJob(Job):
    """It goes on, mostly asleep, until it is hurried."""

    def __init__(self, site, name, **options):
        self.slow, self.trace = site.work / f"{name}-slow", site.work / f"{name}-trace"
        self.slow.touch()
        self.trace.mkdir()
        self.trace.chmod(0o777)
        pace = ["faulty.duration=1", f"faulty.slow_while=/mnt/{name}-slow", f"faulty.trace=/mnt/{name}-trace"]
        super().__init__(site, [*PROBLEM, f"method={FAULTY}", f"runs={LONG_RUNS}", *pace], **options)
        self.wait_for(lambda: stored_runs(self.out))

    def workers(self):
        return {path.read_text() for path in self.trace.iterdir()} - {""}

    def finishes_without_redoing(self, seeds):
        traced = {seed: (self.trace / str(seed)).stat().st_mtime_ns for seed in seeds}
        self.slow.unlink()
        self.ends()
        runs = load_results(self.out).runs
        assert list(runs["run"]) == list(range(LONG_RUNS))
        assert set(runs["status"]) == {"ok"}
        assert traced == {seed: (self.trace / str(seed)).stat().st_mtime_ns for seed in seeds}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """The small job without Slurm. It also fills the compile cache, which the users can only read."""
    return run_batch(suite="thesis", problems=["4.1"], method="hgsfi", runs=6, out=tmp_path_factory.mktemp("plain"))


@pytest.fixture
def site(tmp_path, expected):
    assert os.geteuid() == 0 and all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged"])), __doc__
    namespaces = ["unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--mount-proc", "--kill-child"]
    folders = sorted({ROOT, CACHE, Path(sys.prefix), Path(sys.base_prefix)})
    command = [*namespaces, "bash", Path(__file__).with_name("slurm_site.sh"), tmp_path, *folders]
    with started(command, stdin=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == "ready\n", holder.stderr.read()
        site = Site(holder.children()[0], tmp_path)
        yield site
        wait_until(lambda: not site.leftovers(), 30)
        family = holder.children(recursive=True)
        holder.communicate(timeout=60)
        assert not any(map(is_alive, family))


def test_one_node_gives_the_results_of_a_plain_batch(site, expected):
    (job := Job(site, SMALL_JOB)).ends()
    assert_same_results(load_results(job.out), expected)


def test_a_second_user_follows_the_first_on_two_nodes(site, expected):
    for user in ("first", "second"):
        (job := Job(site, [*SMALL_JOB, "out=mine"], user, nodes=2)).ends()
        assert_same_results(load_results(job.home / "mine"), expected)


def test_two_users_share_two_nodes_and_a_cancelled_job_saves(site):
    jobs = [LongJob(site, user, user=user, nodes=2) for user in ("first", "second")]
    for job in jobs:
        job.wait_for(lambda job=job: len(job.workers()) == 2)
    for job in jobs:
        site.run("scancel", job.number)
        job.ends("CANCELLED")
        assert f"Stopped by SIGTERM with {stored_runs(job.out)} of" in job.log


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_job_requeues_itself_at_its_time_limit(site, nodes):
    job = LongJob(site, "job", nodes=nodes)
    job.wait_for(lambda: len(job.workers()) == nodes)
    # Slurm counts whole minutes. This leaves between one and two, so the script's warning is due.
    minutes = int(job["TimeUsed"].split(":")[0]) + 2
    site.run("scontrol", "update", f"JobId={job.number}", f"TimeLimit={minutes}")
    job.wait_for(lambda: job["RestartCnt"] == "1")
    site.run("scontrol", "update", f"JobId={job.number}", "TimeLimit=60")
    saved = load_results(job.out).runs["seed"]
    assert f"Stopped by SIGTERM with {len(saved)} of" in job.log
    job.finishes_without_redoing(saved)
    assert job["RestartCnt"] == "1"


def test_without_flock_a_job_from_a_crashed_node_takes_its_folder_over(site):
    without_flock(site.work)
    job = LongJob(site, "job", LD_PRELOAD="/mnt/no_flock.so")
    status = [sys.executable, "-m", "hgsfi_dist", "status", f"results/slurm-{job.number}"]
    node = job["NodeList"]
    assert f"running on {node}" in site.run(*status, user="first")

    rival = Job(site, [*SMALL_JOB, f"out=results/slurm-{job.number}"], LD_PRELOAD="/mnt/no_flock.so")
    rival.ends("FAILED")
    assert "another batch is writing" in rival.log

    family = site.first_process.children(recursive=True)
    [script] = [process for process in family if process.name() == "slurm_script"]
    [driver] = script.children()
    script.suspend()  # or it would report the driver's death as the job's own failure
    driver.kill()
    saved = load_results(job.out).runs["seed"]
    site.run("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=crashed")
    job.finishes_without_redoing(saved)
    assert job["NodeList"] != node
    assert f"A batch on {node} left results/slurm-{job.number} locked" in job.log
    assert ": finished" in site.run(*status, user="first")
