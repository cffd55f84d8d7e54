"""Runs of one version must be comparable. If a pin fails, raise the method's version, and pin its new result."""

from dataclasses import replace

import numpy as np
import pytest

from hgsfi_dist.data.identity import identity
from hgsfi_dist.expression.tree import free_constants
from hgsfi_dist.methods.registry import SEARCHES, find_method
from tests.searching import predictions, search, table

PINS = {
    ("hgsfi", "1"): "53ff7f0a415a4f83",
    ("miso", "1"): "ec0b50f5ce58a69a",
    ("frontier", "2"): "31626efc3ce66e36",
    ("operon", "2+0.6.2"): "91177ee9f6a998fe",
    ("gplearn", "2+0.4.3"): "008993b57825e23c",
}
SMALL = {"ga.population": 60}
SETTINGS = {"hgsfi": SMALL | {"lm.iterations": 3, "ga.convergence": None}, "operon": SMALL, "gplearn": SMALL}


def fingerprint(name, data):
    """The operations of all that it offers, and the answer's error to four digits."""
    outcome, _ = search(name, data, SETTINGS.get(name), seed=7, max_evaluations=400)
    forms = [(tree["op"].tolist(), int(free_constants(tree).sum())) for tree in (outcome.tree, *outcome.front)]
    error = np.sum((predictions(outcome.tree, data) - data.target) ** 2)
    return identity(forms, outcome.history["trials"].tolist(), f"{error:.3e}")


@pytest.mark.parametrize("last_bits", [0, 3], ids=["as made", "other last bits"])
@pytest.mark.parametrize("name", SEARCHES)
def test_a_seed_gives_the_result_of_its_version(name, last_bits):
    version = find_method(name).version
    if version.endswith("None"):
        pytest.skip(f"needs the extra {name}")
    data = table("a*b/(1 + a*a) + a/(b + 3)")
    jitter = 1 + last_bits * 2.0**-52 * np.random.default_rng(1).choice([-1, 1], len(data))
    noise = 0.01 * np.random.default_rng(2).random(len(data))
    assert fingerprint(name, replace(data, target=(data.target + noise) * jitter)) == PINS[name, version]
