"""From each key's values to what will be done: a batch with a fixed plan, or a tuning."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hgsfi_dist.data.names import RespellNames
from hgsfi_dist.errors import InputError
from hgsfi_dist.planning.configs import find_file, read_sweep
from hgsfi_dist.planning.job import Job, plan_job
from hgsfi_dist.planning.options import unknown
from hgsfi_dist.planning.suites import Choices
from hgsfi_dist.running.keys import OF_NO_METHOD, full_key, with_whole_mappings
from hgsfi_dist.running.overview import print_plan
from hgsfi_dist.text import printable
from hgsfi_dist.tuning.options import Interval, TuneOptions
from hgsfi_dist.tuning.overview import tuning_plan
from hgsfi_dist.tuning.plan import Tuning, plan_tuning
from hgsfi_dist.tuning.space import Axis


class Study(NamedTuple):
    job: Job  # in a tuning, that of the defaults
    tuning: Tuning | None = None


def plan_study(
    choices: Choices, config_dir: Path | None, command: Sequence[str], respell_inputs: RespellNames | None = None
) -> Study:
    def plan(wanted: Choices) -> Job:
        settings = {key: values[0] for key, values in wanted.items() if not varies(values)}
        sweep = {key: values for key, values in wanted.items() if key not in settings}
        return plan_job(settings, sweep, config_dir, command, respell_inputs)

    options = _tune_options({key: values for key, values in choices.items() if key.partition(".")[0] == "tune"})
    intervals = dict(filter(None, (_interval(key, values, options) for key, values in choices.items())))
    taken = TuneOptions.specs().keys() | intervals.keys()
    choices = with_whole_mappings({key: values for key, values in choices.items() if key not in taken})
    if options.runs is None:
        return Study(plan(choices))
    axes: dict[str, Axis] = {k: values for k, values in choices.items() if varies(values) and k not in OF_NO_METHOD}
    axes |= intervals
    tuning = plan_tuning(options, axes, {key: values for key, values in choices.items() if key not in axes}, plan)
    return Study(tuning.job, tuning)


def print_study(study: Study) -> None:
    if study.tuning:
        print(*map(printable, tuning_plan(study.tuning)), sep="\n")
    else:
        print_plan(study.job.plan)


def stored_sweep(name: str | None, config_dir: Path | None) -> dict[str, str]:
    """The text of each key in a sweep file."""
    texts = read_sweep(find_file("sweep", name, config_dir)) if name else {}
    return {full_key(key, text): text for key, text in texts.items()}


def varies(values: Sequence[Any]) -> bool:
    return any(value != values[0] for value in values[1:])


def _tune_options(choices: Mapping[str, list[Any]]) -> TuneOptions:
    for key, values in choices.items():
        if key not in TuneOptions.specs():
            raise unknown("setting", key, TuneOptions.specs(), f"choose from {', '.join(TuneOptions.specs())}")
        if varies(values):
            raise InputError(f"{key} takes one value, and cannot be swept")
    options = TuneOptions.from_keys({key: values[0] for key, values in choices.items()})
    if options.runs is None and options.changed():
        raise InputError("tune.objective has no effect without tune.runs")
    return options


def _interval(key: str, values: Sequence[Any], options: TuneOptions) -> tuple[str, Interval] | None:
    if not any(isinstance(value, Interval) for value in values):
        return None
    if len(values) > 1:
        raise InputError(f"{key} takes one interval or a list of values, not both")
    if key in OF_NO_METHOD and options.runs:
        raise InputError(f"{key} is not a setting of the method, so it cannot be tuned; list its values as a,b,c")
    if options.runs is None:
        raise InputError(f"{key}={values[0]} has no fixed points; add tune.runs=N to search it, or list values: a,b,c")
    return key, values[0]
