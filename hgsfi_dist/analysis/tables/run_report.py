"""One run, laid out as the thesis's summary report (its Figures 19 to 25)."""

from collections.abc import Iterator, Mapping
from typing import Any

from hgsfi_dist.analysis.numbers import MISSING, number
from hgsfi_dist.store.schema import FAILED, GENERATIONS
from hgsfi_dist.store.stored_batch import StoredBatch
from hgsfi_dist.text import printable

_MEASURES = {"test_value": "ConvergentTestValue", "r2": "R_squared", "dead_zone_fitness": "DeadZoneFitness"}

Run = Mapping[str, Any]


def run_report(batch: StoredBatch, run_id: str) -> str:
    run = batch.row(run_id)
    lines = [
        "##### Summary Report #####",
        f"Problem {run['problem']}, method {run['method']}, run {run['run']}, seed {run['seed']}",
        f"run_id {run_id}",
        "",
    ]
    if run["status"] == FAILED:
        lines.append(f"The run failed: {run['error']}")
    elif run["formula"] is None:
        lines += [f"{run['method']} gives no formula. Size: {number(run['size'], ',')}", "", *_statistics(run)]
    else:
        target = batch.problem(run["problem_id"]).target_name
        lines += [*_model(run, target), "", *_statistics(run), "", *_history(batch, run)]
    return "\n".join(map(printable, lines))


def _model(run: Run, target: str) -> Iterator[str]:
    yield "### Best Function Model ###"
    yield f"{target} = {run['formula']}"
    yield f"num_of_const = {len(run['constants'])}"
    if run["constants"]:
        yield f"{'':5}{'Value':>16}{'Standard error':>18}"
    for position, (value, error) in enumerate(zip(run["constants"], run["standard_errors"], strict=True)):
        uncertainty = "undetermined" if position in run["undetermined"] else number(error, ".3e")
        yield f"{f'C{position + 1}':5}{value:16.6e}{uncertainty:>18}"


def _statistics(run: Run) -> Iterator[str]:
    points, residual = run["points"], run["ss_residual"]
    freedom = None if run["formula"] is None else points - len(run["constants"])
    mean_square = residual / freedom if residual is not None and (freedom or 0) > 0 else None
    yield "### Summary Statistics for the Best Function Model ###"
    yield f"{'Source':18}{'DF':>8}{'Sum of Squares':>17}{'Mean Squares':>15}"
    yield f"{'Residual':18}{number(freedom, 'd'):>8}{_scientific(residual):>17}{_scientific(mean_square):>15}"
    yield f"{'Uncorrected Total':18}{points:8}{_scientific(run['ss_uncorrected']):>17}"
    yield f"{'Corrected Total':18}{points - 1:8}{_scientific(run['ss_corrected']):>17}"
    yield f"R_squared = 1 - Residual SS / Corrected SS = {number(run['r2'], '.7f')}"
    yield f"Sum of absolute (Yi - Yi'): {_scientific(run['sum_abs_residual'])}"
    yield f"Sum of absolute Yi:         {_scientific(run['sum_abs_target'])}"
    yield f"ConvergentTestValue = 1 - SumOfAbsDy / SumOfAbsY = {number(run['test_value'], '.7f')}"
    if run["held_out_r2"] is not None:
        yield f"R_squared on held-out rows = {number(run['held_out_r2'], '.7f')}"
    if run["criterion"]:
        condition = f"{_MEASURES[run['criterion']]} > {run['criterion_threshold']:.6g}"
        outcome = "met" if run["success"] else "not met"
        yield f"( Success condition: {condition}; {outcome}, at {number(run['criterion_value'], '.7f')} )"
    yield f"Stopped by: {run['stop_reason']}"


def _history(batch: StoredBatch, run: Run) -> Iterator[str]:
    columns = batch.cell(run["cell_id"]).history.columns
    yield "".join(column.heading.rjust(column.width) for column in columns)
    for generation in batch.read(GENERATIONS, [run["run_id"]]).to_dict("records"):
        yield "".join(f" {number(generation[name], spec):>{width - 1}}" for name, _, width, spec in columns)


def _scientific(value: float | None) -> str:
    return MISSING if value is None else f"{value:.5e}"
