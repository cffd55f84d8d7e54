"""The keys that belong to no method, and the schema that joins them to every method's own."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from hgsfi_dist.batch.options import ClusterOptions
from hgsfi_dist.data.disturbance import NOISE_KINDS
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.registry import BUILT_IN, DEFAULT_METHOD, find_method
from hgsfi_dist.settings import Budget, Settings, Spec, setting

# The values to run for each key. More than one makes a sweep, as with the two LM arms of the thesis.
Choices = dict[str, list[Any]]


@dataclass(frozen=True)
class BatchOptions(Settings):
    """One value for the whole batch."""

    suite: str | None = setting(None, "suite", "A built-in suite, or the path of your own YAML file")
    problems: tuple[str, ...] | None = setting(None, "problems", "Run only these problems of the suite")
    out: str | None = setting(
        None, "out", "The batch's folder, by default a new one in results/; an existing batch is resumed"
    )
    continue_from: str | None = setting(
        None, "continue_from", "Go on from the search on your table in this folder, with its keys unless given again"
    )
    fit_pool: str = setting(
        "auto", "fit_pool", "Farm the LM fits out to a pool of workers", choices=("auto", "true", "false")
    )


@dataclass(frozen=True)
class CommandOptions(Settings):
    """The command acts on these itself; a plan has no use for them."""

    sweep: str | None = setting(None, "sweep", "A built-in sweep, or the path of your own YAML file")
    dry_run: bool = setting(False, "dry_run", "Print the plan, and run nothing")


@dataclass(frozen=True)
class RunOptions(Settings):
    """These can be swept, and a suite can set them."""

    method: str = setting(DEFAULT_METHOD, "method", f"{', '.join(BUILT_IN)}, or the import path of your own")
    runs: int = setting(1, "runs", "Runs for each problem and setting", low=1)
    seed: int = setting(0, "seed", "The base seed, from which each run's own is derived", 0, 1e18)
    noise: float = setting(
        0.0, "noise", "Gaussian noise on a generated target, as a share of its root mean square", 0, 100
    )
    noise_kind: str = setting(
        "additive", "noise_kind", "With proportional, noise is a share of each value instead", choices=NOISE_KINDS
    )
    outliers: float = setting(0.0, "outliers", "Share of a generated target's training rows that are wild", 0, 0.5)
    points: int | None = setting(None, "points", "Training rows of each generated problem; by default its own", 3, 1e6)


COMMON: dict[str, Spec] = RunOptions.specs() | Budget.specs()
MEASURED_POINTS = "points applies only to generated data, and these rows are measured"
UNSWEPT: dict[str, Spec] = BatchOptions.specs() | ClusterOptions.specs()


def as_path(text: str) -> Path:
    """Not every shell expands ~ after a key. Unlike pathlib, this takes ~name literally if it is no user."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


@contextmanager
def placed(place: object) -> Iterator[None]:
    """Refusals inside it say where they arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def unread(key: str, methods: Iterable[str]) -> InputError:
    """The refusal of a key that none of these methods has."""
    keys = {name: find_method(name).settings.specs() for name in (*BUILT_IN, *methods)}
    if owners := [name for name in keys if key in keys[name]]:
        return InputError(f"{key} is a setting of {' and '.join(owners)}, not of {' or '.join(methods)}")
    if key.startswith("hydra."):
        return InputError(f"{key} is not used: a batch is one folder, named by out=FOLDER")
    known = [*COMMON, *UNSWEPT, *CommandOptions.specs(), *TableSettings.specs()]
    known += [key for specs in keys.values() for key in specs]
    longer = [name for name in known if name.endswith(f".{key}") or name.startswith(key)]
    return unknown("setting", key, longer or known, "--help lists them")


def unknown(what: str, name: str, known: Iterable[str], otherwise: str) -> InputError:
    nearest = get_close_matches(name, list(known), 1)
    return InputError(f"unknown {what} {name!r}; {f'did you mean {nearest[0]}?' if nearest else otherwise}")
