"""Which setting a key means."""

from collections.abc import Mapping, Sequence
from itertools import chain, product
from typing import Any

from hgsfi_dist.batch.plan import check_size
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.registry import BUILT_IN, find_method
from hgsfi_dist.planning.options import COMMON, UNSWEPT
from hgsfi_dist.planning.suites import Choices
from hgsfi_dist.settings import Spec

_OF_NO_METHOD = COMMON | UNSWEPT | TableSettings.specs()


def full_key(key: str, value: Any) -> str:
    """`units=header` says where the file states its units, which is the reader's business."""
    return "data.units" if key == "units" and value in ("header", "row") else key


def spec_of(key: str, methods: Sequence[str]) -> Spec | None:
    """The suite may choose the method, so a key that no named method has is sought among the built-in ones."""
    owners = chain([_OF_NO_METHOD], (find_method(name).settings.specs() for name in (*methods, *BUILT_IN)))
    if spec := next((specs[key] for specs in owners if key in specs), None):
        return spec
    whole = _mapping_of(key, methods)
    return whole and whole._replace(kind=str, optional=True, rule=whole.rule._replace(key=key, by_column=False))


def _mapping_of(key: str, methods: Sequence[str]) -> Spec | None:
    """For `units.speed`, the setting `units`."""
    name, _, column = key.partition(".")
    spec = spec_of(name, methods) if column else None
    return spec if spec and spec.rule.by_column else None


def with_whole_mappings(choices: Choices, methods: Sequence[str]) -> Choices:
    """A key such as `units.speed` becomes an entry of its mapping, and beats the entry that is there."""
    merged = {key: values for key, values in choices.items() if not _mapping_of(key, methods)}
    for key in [key for key in choices if key not in merged]:
        name, _, column = key.partition(".")
        mappings = merged.get(name, [{}])
        if not all(isinstance(mapping, Mapping) for mapping in mappings):
            raise InputError(f"{name} must be a mapping by column")
        check_size(len(mappings) * len(choices[key]), 0)
        merged[name] = [_with(mapping, column, text) for mapping, text in product(mappings, choices[key])]
    return merged


def _with(mapping: Mapping[str, Any], column: str, text: Any) -> dict[str, Any]:
    """A null leaves the column out."""
    return {name: entry for name, entry in {**mapping, column: text}.items() if entry is not None}
