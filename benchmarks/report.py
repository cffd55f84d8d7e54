"""The summary and the report, at the main job's size, at ten times that, and for 100,000 runs."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.figures import Figure
from tests.analysis.support import planned, real_run, stored

MAIN = ("+suite=koza_table3",)
JOBS = {
    "the main job": ((*MAIN, "runs=30"), "report under 2 s"),
    "ten times its runs": ((*MAIN, "runs=300"), "under ten times the above"),
    "100 problems": (("+suite=feynman", "method=hgsfi", "ga.generations=3", "runs=10"), "under 10 MB"),
    "a 5 by 5 sweep": (
        (*MAIN, "runs=250", "ga.mutation_rate=0,0.01,0.02,0.05,0.1", "ga.crossover_rate=0.6,0.7,0.8,0.9,1"),
        "under 10 MB",
    ),
}
# Real runs for each problem and LM arm. They are stored again and again, to save hours of searching.
DISTINCT_RUNS = 5

# A new process, so that each step pays for its imports. The batch needs pandas with or without a report.
TIMED = """
import json, re, sys, time
from pathlib import Path
from hgsfi_dist.loading import load_results

clock = [time.perf_counter()]
batch = load_results(sys.argv[1])
from hgsfi_dist.analysis.tables.overview import main_tables
list(main_tables(batch.results))
clock.append(time.perf_counter())
from hgsfi_dist.analysis.page.rendering import write_report
write_report(batch.results, batch.path / "report.html")
clock.append(time.perf_counter())
peak = int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
print(json.dumps([clock[1] - clock[0], clock[2] - clock[1], peak / 1024]))
"""


def measure() -> list[Figure]:
    results = {}

    def reused(cell, run):
        key = cell.problem.name, cell.settings.lm, run % DISTINCT_RUNS
        if key not in results:
            results[key] = real_run(cell, run)
        return results[key]

    figures = []
    for name, (words, target) in JOBS.items():
        with TemporaryDirectory() as folder:
            plan = planned(*words)
            stored(Path(folder), plan, reused)
            tables, report, peak = json.loads(subprocess.check_output([sys.executable, "-c", TIMED, folder]))
            size = Path(folder, "report.html").stat().st_size / 1e6
        measured = f"tables {tables:.2f} s, report {report:.2f} s and {size:.1f} MB; memory {peak:.0f} MB"
        figures.append(Figure(f"Analysis of {name}, {plan.n_runs:,} runs, with imports", measured, target))
    return figures
