"""Levenberg-Marquardt on identical random trees beside Operon, and `predict` beside NumPy.

Both sides get the same trees of 5 to 25 nodes, the same starts and free constants, and 10 iterations. Operon
computes in float32 and takes a call from Python for each tree; the cost of that call, measured with 0
iterations, is taken off its time. Ours is one call for all trees, Python included. Errors are recomputed in
float64.
"""

import time

import numpy as np
import pyoperon

from benchmarks.figures import Figure
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.primitives import ARITY, PRIMITIVES, Op, ops_named
from hgsfi_dist.expression.tree import Forest, apply, constant, flatten, free_constants, nest, variable
from hgsfi_dist.kernels.fits import LmSettings, fit_forest
from hgsfi_dist.kernels.predict import predict
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.methods.hgsfi.settings import HgsfiSettings
from hgsfi_dist.methods.operon import NODE_TYPES
from tests.naive import evaluate

# Rows, inputs, trees, and how many times Operon's rate we aim for.
_CASES = (
    (100, 1, 2000, 8),
    (1_000, 1, 1000, 4),
    (10_000, 1, 300, 3),
    (10_000, 10, 300, 3),
    (100_000, 1, 100, 3),
    (100_000, 10, 100, 3),
)
_OPS = ops_named(HgsfiSettings().primitives)
_ITERATIONS = 10
# Marquardt's scaling, variable projection and a relative tolerance of float32's sqrt(eps), chosen on other trees.
_SETTINGS = LmSettings(
    max_iterations=_ITERATIONS,
    damping=0.1,
    damping_down=3.0,
    solve_linear=True,
    scale_damping=True,
    absolute_tolerance=0.0,
    relative_tolerance=3.5e-4,
    small_steps=1,
)
_FORMULAS = (
    "2.5*a*b/(c + 0.3) - 1.2*a + 0.7",
    "21.1 - 19.81*exp(-0.00177*a**3.18)",
    "3.2*sin(1.3*a)*log(b) + 2.5*cos(c)*exp(-0.4*b)",
)


def measure() -> list[Figure]:
    return [figure for case in _CASES for figure in _fits(*case)] + list(map(_prediction, _FORMULAS))


def _fits(n_rows, n_inputs, n_trees, target_ratio):
    random = np.random.default_rng([n_rows, n_inputs])
    inputs = random.uniform(0.5, 4, (n_rows, n_inputs))
    target = 2 * np.sin(inputs[:, 0]) + inputs[:, -1] ** 2 / 3 + random.normal(0, 0.1, n_rows)
    forest, rows = Forest.of(_random_trees(n_trees, inputs, random)), Rows.of(inputs, target)
    operon = _Operon(forest, inputs, target)
    calls = {
        "ours": lambda: fit_forest(forest, rows, _SETTINGS),
        "theirs": lambda: operon.fit(_ITERATIONS),
        "binding": lambda: operon.fit(0),
    }
    seconds, results = _race(calls, repeats=5 if n_rows <= 1000 else 2)
    ours, theirs = (1e6 * s / n_trees for s in (seconds["ours"], seconds["theirs"] - seconds["binding"]))

    their_errors = fit_forest(operon.as_forest(results["theirs"]), rows, LmSettings(max_iterations=0)).squared
    as_good = np.mean(results["ours"].squared <= 1.01 * their_errors)
    they_as_good = np.mean(their_errors <= 1.01 * results["ours"].squared)
    by_thesis = fit_forest(forest, rows, LmSettings(max_iterations=_ITERATIONS)).squared <= 1.01 * their_errors
    case = f"{n_rows:,} rows, {n_inputs} input{'s' * (n_inputs > 1)}"
    return [
        Figure(
            f"LM on {case}",
            f"{ours:,.1f} µs a fit, Operon {theirs:,.1f} µs: {theirs / ours:.1f} times",
            f"{target_ratio} times",
        ),
        Figure(
            "Of those, our error is within 1% of Operon's or better",
            f"{as_good:.1%} of {n_trees} trees (with the thesis's damping {by_thesis.mean():.1%}; "
            f"Operon's against ours {they_as_good:.1%})",
            "85%",
        ),
    ]


def _prediction(formula):
    names = ("a", "b", "c")
    inputs = np.asfortranarray(np.random.default_rng(0).uniform(0.5, 4, (1_000_000, len(names))))
    tree, columns = parse(formula, names), dict(zip(names, inputs.T, strict=True))
    calls = {"ours": lambda: predict(tree, inputs), "numpy": lambda: evaluate(formula, columns)}
    seconds, results = _race(calls, repeats=9)
    np.testing.assert_allclose(results["ours"], results["numpy"], atol=1e-12)
    ours, theirs = 1e3 * seconds["ours"], 1e3 * seconds["numpy"]
    measured = f"{ours:.1f} ms, NumPy {theirs:.1f} ms: {theirs / ours:.1f} times"
    return Figure(f"Predict `{formula}` on a million rows", measured, "2 times")


def _race(calls, repeats):
    """Each call's least CPU time and its result. They take turns, so that a busy spell slows all alike."""
    seconds, results = dict.fromkeys(calls, np.inf), {}
    for _ in range(repeats):
        for name, call in calls.items():
            began = time.process_time()
            results[name] = call()
            seconds[name] = min(seconds[name], time.process_time() - began)
    return seconds, results


def _random_trees(count, inputs, random):
    """Trees that have a constant to fit, and values that float32 can square."""
    trees = []
    while len(trees) < count:
        tree = flatten(_random_expr(random.integers(5, 26), inputs.shape[1], random))
        if free_constants(tree).any() and np.abs(predict(tree, inputs)).max() < 1e12:
            trees.append(tree)
    return trees


def _random_expr(size, n_inputs, random):
    if size == 1:
        is_constant = random.random() < 0.5
        return constant(np.float32(random.normal())) if is_constant else variable(random.integers(n_inputs))
    op = Op(random.choice([op for op in _OPS if ARITY[op] < size]))
    first = size - 1 if ARITY[op] == 1 else random.integers(1, size - 1)
    return apply(op, *(_random_expr(part, n_inputs, random) for part in (first, size - 1 - first) if part))


class _Operon:
    def __init__(self, forest, inputs, target):
        self._forest = forest
        self._table = np.asfortranarray(np.column_stack([inputs, target]), np.float32)
        self._dataset = pyoperon.Dataset(self._table)
        *variables, output = sorted(self._dataset.Variables, key=lambda column: column.Index)
        self._hashes = [column.Hash for column in variables]
        self._problem = problem = pyoperon.Problem(self._dataset)
        problem.TrainingRange = problem.TestRange = pyoperon.Range(0, len(target))
        problem.Target, problem.InputHashes = output, self._hashes
        self._dispatch, self._random = pyoperon.DispatchTable(), pyoperon.RandomGenerator(1)
        self._trees = [pyoperon.Tree(self._nodes(nest(tree))).UpdateNodes() for tree in forest.trees()]

    def fit(self, iterations):
        lm = pyoperon.LMOptimizer(self._dispatch, self._problem, iterations, 0)
        optimise = pyoperon.CoefficientOptimizer(lm)
        return [optimise(self._random, tree)[0] for tree in self._trees]

    def as_forest(self, fitted):
        """Our trees with Operon's constants. It puts the first operand last, so its leaves run backwards."""
        nodes = self._forest.nodes.copy()
        values = [node.Value for tree in fitted for node in reversed(tree.Nodes) if node.IsConstant]
        nodes["value"][free_constants(nodes)] = values
        return Forest(nodes, self._forest.starts)

    def _nodes(self, expr):
        if expr.op == Op.CONSTANT:
            return [pyoperon.Node.Constant(expr.value)]
        if expr.op == Op.VARIABLE:
            node = pyoperon.Node(pyoperon.NodeType.Variable, self._hashes[expr.slot])
            node.Value, node.Optimize = 1.0, False
            return [node]
        operands = [node for operand in reversed(expr.operands) for node in self._nodes(operand)]
        return [*operands, pyoperon.Node(pyoperon.NodeType[NODE_TYPES[PRIMITIVES[expr.op].name]])]
