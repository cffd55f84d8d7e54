"""From `key=value` words to the values that planning takes. A word beats a sweep file."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from hgsfi_dist.cli.values import parse_values, whole_names
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.registry import BUILT_IN, find_method
from hgsfi_dist.planning.configs import find_file, read_sweep
from hgsfi_dist.planning.job import Job, plan_job
from hgsfi_dist.planning.options import COMMON, UNSWEPT, CommandOptions, unknown
from hgsfi_dist.settings import Settings, Spec

_OF_NO_METHOD = COMMON | UNSWEPT | TableSettings.specs()


def assignments(words: Iterable[str]) -> dict[str, str]:
    """The text given for each key. As in Hydra, the last word wins; a leading + changes nothing."""
    texts = {}
    for word in words:
        key, equals, text = word.lstrip("+").partition("=")
        if not (key and equals):
            raise InputError(f"expected key=value, not {word!r}; put a value with spaces in quotes")
        if not text:
            raise InputError(f"{key}= needs a value")
        texts[key] = text
    return texts


def read_settings(words: Iterable[str], *classes: type[Settings]) -> dict[str, Any]:
    """One value for each key, for a command that sweeps nothing."""
    specs = {key: spec for settings in classes for key, spec in settings.specs().items()}
    values = {}
    for key, text in assignments(words).items():
        if key not in specs:
            raise unknown("setting", key, specs, f"choose from {', '.join(specs)}")
        values[key] = single_value(specs[key], text)
    return values


def command_options(words: Iterable[str]) -> CommandOptions:
    texts = assignments(words)
    specs = CommandOptions.specs()
    return CommandOptions.from_keys({key: single_value(specs[key], texts[key]) for key in specs.keys() & texts})


def job_of(
    words: Sequence[str], multirun: bool = False, config_dir: Path | None = None, command: Sequence[str] = ()
) -> Job:
    sweep_file = command_options(words).sweep
    filed = read_sweep(find_file("sweep", sweep_file, config_dir)) if sweep_file else {}
    texts = filed | {key: text for key, text in assignments(words).items() if key not in CommandOptions.specs()}
    methods = _values("method", texts["method"], COMMON["method"]) if "method" in texts else []
    settings, sweep = {}, {}
    for key, text in texts.items():
        values = _values(key, text, _spec(key, methods))
        if len(set(values)) == 1:
            settings[key] = values[0]
        elif multirun or key in filed or key in UNSWEPT:
            sweep[key] = values
        else:
            raise InputError(f"{key}={text} is a sweep; add -m to run all its values")
    return plan_job(settings, sweep, config_dir, command, whole_names)


def _spec(key: str, methods: Sequence[str]) -> Spec | None:
    """The suite may choose the method, so a key that no named method has is sought among the built-in ones."""
    owners = chain([_OF_NO_METHOD], (find_method(name).settings.specs() for name in (*methods, *BUILT_IN)))
    return next((specs[key] for specs in owners if key in specs), None)


def _values(key: str, text: str, spec: Spec | None) -> list[Any]:
    try:
        values = parse_values(text, spec)
    except InputError as error:
        raise InputError(f"cannot read {key}={text}: {error}") from None
    if not values:
        raise InputError(f"{key}={text} has no values")
    return values


def single_value(spec: Spec, text: str) -> Any:
    first, *others = _values(spec.rule.key, text, spec)
    if others:
        raise InputError(f"{spec.rule.key} takes one value, not {text}")
    return spec.checked(first)
