"""Several plans as one command."""

from hgsfi_dist.batch.options import ClusterOptions, Progress
from hgsfi_dist.batch.plan import Plan
from hgsfi_dist.batch.runner import Runner
from tests.batch.support import cell


def test_later_plans_keep_the_worker_and_add_no_command(tmp_path):
    traces = [tmp_path / name for name in "ab"]
    for trace in traces:
        trace.mkdir()
    first, second = (str(trace) for trace in traces)
    with Runner(tmp_path / "out", ClusterOptions(cpus=1), "auto", print) as runner:
        runner.run(Plan((cell(2, trace=first),), {"round": 1}), print)
        progress = runner.run(Plan((cell(4, trace=second), cell(3, trace=first)), {"round": 2}), print)
        batch = runner.finish(progress).batch
    assert progress == Progress(7, reused=2, finished=5)
    assert [len(list(trace.iterdir())) for trace in traces] == [3, 4]
    assert len({file.read_text() for trace in traces for file in trace.iterdir()}) == 1
    assert batch.runs["run_id"].nunique() == len(batch.runs) == 7
    assert [command.config for command in batch.commands] == [{"round": 2}]
