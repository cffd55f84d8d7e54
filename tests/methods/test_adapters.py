"""No adapter may spoil a search that has found the truth."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from hgsfi_dist.data.disturbance import Disturbance
from hgsfi_dist.expression.primitives import PRIMITIVES, Op
from hgsfi_dist.expression.symbolic import symbolic
from hgsfi_dist.expression.tree import Forest, apply, constant, nest, rewritten
from hgsfi_dist.expression.values import freed_for, values_of
from hgsfi_dist.kernels.fits import LmSettings, fit_forest
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.methods.peer_results import Progress, peer_outcome
from hgsfi_dist.methods.regressors.formulas import formula_of
from hgsfi_dist.planning.suites import load_problems
from hgsfi_dist.scoring.judge import judge
from tests.searching import search


def through_operon(truth, rows):
    """With a fitted weight on each variable, in float32, and then scaled and shifted."""
    pytest.importorskip("pyoperon")
    from hgsfi_dist.methods.operon.search import linearly_scaled

    def weighted(part):
        return apply(Op.MUL, constant(1), part) if part.op == Op.VARIABLE else part

    forest = Forest.of([rewritten(truth.tree, weighted)])
    tree = fit_forest(forest, Rows.of(rows.inputs, rows.target, None), LmSettings(10)).forest.tree(0)
    tree["value"] = tree["value"].astype(np.float32)
    return peer_outcome(rows, None, [linearly_scaled(nest(tree), rows)], "", Progress()).tree


@np.errstate(all="ignore")
def through_gplearn(truth, rows):
    """In prefix order, with protected functions."""
    pytest.importorskip("gplearn")
    from hgsfi_dist.methods.gplearn.search import _function, _tree

    protected = {primitive.plain: op for op, primitive in PRIMITIVES.items() if primitive.plain}

    def prefix(part):
        if not part.operands:
            return [part.slot if part.op == Op.VARIABLE else part.value]
        operands = [node for operand in part.operands for node in prefix(operand)]
        return [_function(part.op if part.op == Op.POW else protected.get(part.op, part.op)), *operands]

    tree = _tree(SimpleNamespace(program=prefix(nest(truth.tree))))
    return peer_outcome(rows, tree, [tree], "", Progress()).tree


def through_hgsfi(truth, rows):
    settings = {"start_formulas": [truth.formula], "ga.population": 2, "ga.generations": 0}
    return search("hgsfi", rows, settings)[0].tree


def through_sympy(truth, rows):
    """As a regressor would give it, with a fitted scale and offset."""
    slope, offset = np.polyfit(values_of(truth.tree, rows.inputs), rows.target, 1)
    law = symbolic(freed_for(truth.tree, rows.inputs), [f"x{column}" for column in range(len(rows.names))])
    model = SimpleNamespace(
        sympy=lambda: slope * law + offset, predict=lambda x: slope * values_of(truth.tree, x) + offset
    )
    return formula_of(model, rows)


@pytest.mark.parametrize(
    "noise", [Disturbance(), Disturbance(0.01), Disturbance(0.03, "proportional")], ids=["clean", "even", "growing"]
)
@pytest.mark.parametrize("adapter", [through_operon, through_gplearn, through_hgsfi, through_sympy])
def test_the_true_formula_is_correct_after_each_adapter(adapter, noise):
    wrong = []
    for problem in load_problems("feynman"):
        sample = problem.sample(0, noise)
        rows, truth = sample.train, problem.truth
        if not judge(adapter(truth, rows), truth, replace(rows, target=sample.clean_target), rows).correct:
            wrong.append(problem.name)
    assert not wrong
