"""Fits farmed out to real workers."""

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hgsfi_dist.batch.fit_pool import pooled_fitter
from hgsfi_dist.batch.pooled_fitter import split
from hgsfi_dist.batch.session import allowed_cpus
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.tree import Forest, with_free_constants
from hgsfi_dist.kernels.fits import LmSettings, fit_forest
from hgsfi_dist.kernels.rows import Rows


def waves(terms):
    formulas = [" + ".join([f"{i + 1}*sin({1 + i / 7}*x)"] * count) for i, count in enumerate(terms)]
    return Forest.of([with_free_constants(parse(formula, ("x",))) for formula in formulas])


def wave_rows(count, frequency):
    x = np.linspace(0, 3, count)
    return Rows.of(x[:, None], np.sin(frequency * x) + x)


def assert_fits_as_one_core(fitter, forest, rows):
    fits, expected = fitter.fit(forest, rows, LmSettings()), fit_forest(forest, rows, LmSettings())
    for found, wanted in zip((*fits.forest, *fits[1:]), (*expected.forest, *expected[1:]), strict=True):
        assert found.tobytes() == wanted.tobytes()


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=30), st.integers(1, 8), st.floats(0, 0.5))
def test_chunks_hold_every_tree_once_and_in_order(terms, cores, smallest_share):
    forest = waves(terms)
    chunks = split(forest, cores, smallest_share)
    assert all(chunk.n_trees for chunk in chunks)
    assert [tree.tobytes() for chunk in chunks for tree in chunk.trees()] == [t.tobytes() for t in forest.trees()]


@pytest.mark.skipif(allowed_cpus() < 2, reason="needs two cores")
def test_the_pool_is_used_when_it_pays_and_survives_its_helper():
    forest = waves([1, 2, 3] * 8)
    with pooled_fitter(2) as fitter:
        assert_fits_as_one_core(fitter, forest, wave_rows(20, 1))
        assert (fitter.cores, fitter.remote_cpu_seconds) == (2, 0)

        for frequency in range(6):
            spent = fitter.remote_cpu_seconds
            assert_fits_as_one_core(fitter, forest, wave_rows(30_000, frequency))
            assert fitter.remote_cpu_seconds > spent

        family = psutil.Process().children(recursive=True)
        [helper] = [process for process in family if process.name().startswith("ray::Worker")]
        helper.kill()
        assert_fits_as_one_core(fitter, forest, wave_rows(30_000, 1))
        assert fitter.cores == 1
