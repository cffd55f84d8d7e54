"""Which setting a key means."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from hgsfi_dist.batch.plan import check_size
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.registry import BUILT_IN, find_method
from hgsfi_dist.planning.options import COMMON, UNSWEPT
from hgsfi_dist.planning.suites import Choices
from hgsfi_dist.settings import Spec
from hgsfi_dist.tuning.options import TuneOptions
from hgsfi_dist.tuning.space import entry_of

PROGRAM = ("python", "-m", "hgsfi_dist")  # how a stored command begins
OF_NO_METHOD = COMMON | UNSWEPT | TableSettings.specs() | TuneOptions.specs()


def full_key(key: str, value: Any) -> str:
    """`units=header` says where the file states its units, which is the reader's business."""
    return "data.units" if key == "units" and isinstance(value, str) and value in ("header", "row") else key


def spec_of(key: str, methods: Sequence[str]) -> Spec | None:
    """The suite may choose the method, so a key that no named method has is sought among the built-in ones.

    An entry of a mapping, such as `units.speed`, has the mapping's spec, but as text.
    """
    if key in OF_NO_METHOD:
        return OF_NO_METHOD[key]
    for name in (*methods, *BUILT_IN):
        specs = find_method(name).settings.specs()
        if key in specs:
            return specs[key]
        if entry := entry_of(key, specs):
            return specs[entry[0]]._replace(kind=str)
    return None


def with_whole_mappings(choices: Choices) -> Choices:
    """A key such as `units.speed` becomes an entry of its mapping, and beats the entry that is there."""
    merged = dict(choices)
    for key in choices:
        spec = spec_of(key, choices.get("method", []))
        if not spec or (name := spec.rule.key) == key:
            continue
        mappings, texts = merged.get(name, [{}]), merged.pop(key)
        if not all(isinstance(mapping, Mapping) for mapping in mappings):
            raise InputError(f"to add {key}, write {name} as a mapping: {{name: value, ...}}")
        check_size(len(mappings) * len(texts), 0)
        merged[name] = [{**mapping, key[len(name) + 1 :]: text} for mapping, text in product(mappings, texts)]
    return merged
