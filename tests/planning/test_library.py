"""Planning from Python gives the plan that the command gives."""

import numpy as np
import pytest

from hgsfi_dist.cli.arguments import job_of
from hgsfi_dist.errors import InputError
from hgsfi_dist.planning.job import plan_job


def run_ids(job):
    return [job.plan.cells[position].run_id(run) for position, run in job.plan.runs()]


def test_plain_values_plan_the_commands_runs():
    job = plan_job(
        {"suite": "thesis", "problems": ["4.10"], "runs": 2, "primitives": ["*", "+"]},
        {"ga.population": np.array([20, 30]), "noise": (0, 0.1)},
    )
    words = ["+suite=thesis", "problems=4.10", "runs=2", "primitives=[+,*]", "ga.population=20,30", "noise=0,0.1"]
    assert len(run_ids(job)) == 8
    assert run_ids(job) == run_ids(job_of(words, multirun=True))


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"seed": []}, "needs a list"),
        ({"seed": 3}, "needs a list"),
        ({"method": "miso"}, "needs a list"),
        ({"seed": ["1"]}, "finite number"),
        ({"runs": [1, 2]}, "both set and swept"),
        ({"out": ["a", "b"]}, "cannot be swept"),
    ],
)
def test_a_faulty_sweep_is_refused(sweep, message):
    with pytest.raises(InputError, match=message):
        plan_job({"suite": "thesis", "runs": 1}, sweep)


def test_a_names_own_commas_and_brackets_need_no_quotes(tmp_path):
    path = tmp_path / "ions.csv"
    path.write_text('"a, total",[Na+],junk,flow\n1,2,x,3\n2,1,4,5\n3,7,5,4\n')
    source = {"data.path": str(path), "data.target": "flow"}
    for typed, names in {"[Na+]": ["[Na+]"], "[[Na+],a, total]": ["[Na+]", "a, total"]}.items():
        job = job_of([*(f"{key}={value}" for key, value in source.items()), f"data.inputs={typed}"])
        assert run_ids(job) == run_ids(plan_job(source | {"data.inputs": names}))
