"""`run_batch`: the command, as a function."""

import os
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from hgsfi_dist.errors import InputError
from hgsfi_dist.running.execution import Finished, carry_out
from hgsfi_dist.running.keys import PROGRAM, full_key, spec_of
from hgsfi_dist.running.overview import print_remarks, print_unequal_terms
from hgsfi_dist.running.progress import say
from hgsfi_dist.running.study import Study, plan_study, print_study, stored_sweep, varies
from hgsfi_dist.running.values import read_values, written
from hgsfi_dist.text import counted, printable
from hgsfi_dist.tuning.options import Interval

if TYPE_CHECKING:
    from hgsfi_dist.loading import Batch

_Path = str | os.PathLike[str]
_Keys = Mapping[str, Any]

# A process has one Ray, which ends with the batch that started it. Hydra's state is global too.
_one_at_a_time = threading.Lock()


@overload
def run_batch(
    settings: _Keys | None = None,
    *,
    sweep: _Keys | _Path | None = None,
    config_dir: _Path | None = None,
    progress: bool = True,
    dry_run: Literal[False] = False,
    **keys: Any,
) -> "Batch": ...
@overload
def run_batch(settings: _Keys | None = None, *, dry_run: Literal[True], **keys: Any) -> None: ...
def run_batch(
    settings: _Keys | None = None,
    *,
    sweep: _Keys | _Path | None = None,
    config_dir: _Path | None = None,
    progress: bool = True,
    dry_run: bool = False,
    **keys: Any,
) -> "Batch | None":
    """Do what the command does, and return what `load_results` gives for its folder.

    Each of the command's keys can be a keyword or an entry of `settings`. `{"ga.population": 200}` and
    `ga={"population": 200}` are the same. `sweep` names a stored sweep, or gives for each key a list of values, an
    `Interval` to tune, or the command's own text. With `dry_run`, the plan is printed and nothing is run.

    Ctrl-C saves the finished runs and then raises `KeyboardInterrupt`. A failed run raises nothing: it is a row.
    """
    with _one_at_a_time:
        study = _study([*(settings or {}).items(), *keys.items()], sweep, Path(config_dir) if config_dir else None)
        print_remarks(study.job, every=dry_run)
        if dry_run:
            print_study(study)
            return None
        finished = carry_out(study, progress)
    _tell(study, finished)
    if finished.stopped_by:
        signal.raise_signal(finished.stopped_by)  # it was only put off until the runs were safe
    return finished.batch


def _study(settings: list[tuple[str, Any]], sweep: _Keys | _Path | None, config_dir: Path | None) -> Study:
    if not isinstance(sweep, Mapping | str | os.PathLike | None):
        raise InputError(f"sweep must map keys to their values, or name a stored sweep, not {sweep!r}")
    given = sweep if isinstance(sweep, Mapping) else {}
    filed = stored_sweep(os.fspath(sweep), config_dir) if isinstance(sweep, str | os.PathLike) else {}
    named = {**filed, **given, **{key: [_single(key, value, [])] for key, value in settings if key == "method"}}
    methods = _listed("method", named["method"], []) if "method" in named else []
    fixed, swept = _flat(settings, methods), _flat(given.items(), methods)
    for key in sorted(fixed.keys() & swept.keys()):
        raise InputError(f"{key} is both set and swept")
    choices = {key: _listed(key, values, methods) for key, values in (filed | swept).items()}
    choices |= {key: [_single(key, value, methods)] for key, value in fixed.items()}
    flags = ["-m"] * any(map(varies, choices.values())) + ["--config-dir", str(config_dir)] * bool(config_dir)
    words = [f"{key}={written(values, spec_of(key, methods))}" for key, values in choices.items()]
    return plan_study(choices, config_dir, [*PROGRAM, *flags, *words])


def _flat(entries: Iterable[tuple[str, Any]], methods: list[str]) -> dict[str, Any]:
    flat = {}
    for key, value in _dotted(entries, methods):
        if key in flat:
            raise InputError(f"{key} is given twice")
        flat[key] = value
    return flat


def _dotted(entries: Iterable[tuple[str, Any]], methods: list[str], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in entries:
        key = f"{prefix}{name}".lstrip("+")
        if isinstance(value, Mapping) and not spec_of(key, methods):
            yield from _dotted(value.items(), methods, f"{key}.")
        else:
            yield full_key(key, value), value


def _listed(key: str, values: Any, methods: list[str]) -> list[Any]:
    if isinstance(values, str):
        return read_values(key, values, spec_of(key, methods))
    if isinstance(values, Interval):
        return [values]
    if not (listed := [_plain(key, value) for value in values] if isinstance(values, Iterable) else []):
        raise InputError(f"the sweep of {key} needs a list of values, not {values!r}")
    return listed


def _single(key: str, value: Any, methods: list[str]) -> Any:
    value, spec = _plain(key, value), spec_of(key, methods)
    if isinstance(value, list | tuple | range) and spec and spec.kind is not tuple:
        raise InputError(f"{key} takes one value; to run several, write sweep={{{key!r}: [...]}}")
    return value


def _plain(key: str, value: Any) -> Any:
    """A path as text, and NumPy's and pandas' numbers and arrays as Python's."""
    if hasattr(value, "columns"):
        raise InputError(f"{key} takes no table; save it to a file for data.path, or use SymbolicRegressor")
    if key == "fit_pool" and isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _tell(study: Study, finished: Finished) -> None:
    progress, again = finished.progress, f"call run_batch again with out={str(finished.batch.path)!r}"
    if finished.tuned:
        print(*map(printable, finished.tuned.conclusion()), sep="\n")
    print_unequal_terms(study.job.plan)
    if progress.failed:
        say(f"{counted(progress.failed, 'run')} failed:", *finished.causes)
    if finished.stopped_by:
        say(f"{finished.stop_notice} To resume, {again}.")
    elif progress.failed:
        say(f"To try again, {again}.")
