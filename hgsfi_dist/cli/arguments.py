"""From `key=value` words to the values that planning takes. A word beats a sweep file."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from hgsfi_dist.errors import InputError
from hgsfi_dist.planning.job import Job
from hgsfi_dist.planning.options import COMMON, UNSWEPT, CommandOptions, unknown
from hgsfi_dist.running.keys import full_key, spec_of
from hgsfi_dist.running.study import Study, plan_study, stored_sweep, varies
from hgsfi_dist.running.values import read_values, whole_names
from hgsfi_dist.settings import Settings, Spec


def assignments(words: Iterable[str]) -> dict[str, str]:
    """The text given for each key. As in Hydra, the last word wins; a leading + changes nothing."""
    texts = {}
    for word in words:
        key, equals, text = word.lstrip("+").partition("=")
        if not (key and equals):
            raise InputError(f"expected key=value, not {word!r}; put a value with spaces in quotes")
        if not text:
            raise InputError(f"{key}= needs a value")
        texts[full_key(key, text)] = text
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


def study_of(
    words: Sequence[str], multirun: bool = False, config_dir: Path | None = None, command: Sequence[str] = ()
) -> Study:
    filed = stored_sweep(command_options(words).sweep, config_dir)
    texts = filed | {key: text for key, text in assignments(words).items() if key not in CommandOptions.specs()}
    methods = read_values("method", texts["method"], COMMON["method"]) if "method" in texts else []
    choices = {key: read_values(key, text, spec_of(key, methods)) for key, text in texts.items()}
    for key, values in choices.items():
        if varies(values) and not (multirun or "tune.runs" in texts or key in filed or key in UNSWEPT):
            raise InputError(f"{key}={texts[key]} is a sweep; add -m to run all its values")
    return plan_study(choices, config_dir, command, whole_names)


def job_of(
    words: Sequence[str], multirun: bool = False, config_dir: Path | None = None, command: Sequence[str] = ()
) -> Job:
    return study_of(words, multirun, config_dir, command).job


def single_value(spec: Spec, text: str) -> Any:
    first, *others = read_values(spec.rule.key, text, spec)
    if others:
        raise InputError(f"{spec.rule.key} takes one value, not {text}")
    return spec.checked(first)
