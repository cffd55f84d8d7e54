"""gplearn's regressor, bred one program at a time so that the budget can stop it anywhere.

Its `fit` has no budget, and forgets a generation that is cut short. The loop here draws the same seeds and
calls the same breeding function, so it makes the same programs.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from gplearn.fitness import make_fitness
from gplearn.functions import make_function
from gplearn.genetic import MAX_INT, SymbolicRegressor, _parallel_evolve

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.primitives import PRIMITIVES, Op, ops_named
from hgsfi_dist.expression.tree import Expr, Floats, Tree, apply, constant, flatten, variable
from hgsfi_dist.kernels import predict
from hgsfi_dist.methods.gplearn import GplearnSettings
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.methods.peer_results import Progress, peer_outcome
from hgsfi_dist.methods.protocol import Outcome

_OWN_GENERATIONS = 19  # gplearn's default of 20 counts the initial one
_EXACT = 1e-12
# gplearn bounds neither, and a formula that outgrows ours could not be stored.
_MAX_NODES, _MAX_DEPTH = 200, 17

prepare = predict.prepare


def regressor(settings: GplearnSettings, data: Dataset) -> Any:
    """With the operators' rates of the regression example in gplearn's manual."""
    spread = float(np.average(np.abs(data.target - np.median(data.target)), weights=data.weights)) or 1.0

    def relative_error(target: Floats, predicted: Floats, weights: Floats) -> float:
        """Its usual mean absolute error, but free of the target's units, as the parsimony penalty must be."""
        error = float((np.abs(predicted - target) * weights).sum() / weights.sum()) / spread
        return error if math.isfinite(error) else math.inf

    return SymbolicRegressor(
        population_size=settings.population,
        function_set=[_function(op) for op in ops_named(settings.primitives, protected=True)],
        metric=make_fitness(function=relative_error, greater_is_better=False, wrap=False),
        parsimony_coefficient=settings.parsimony,
        p_crossover=0.7,
        p_subtree_mutation=0.1,
        p_hoist_mutation=0.05,
        p_point_mutation=0.1,
    )


@np.errstate(all="ignore")
def search(data: Dataset, settings: GplearnSettings, seed: int, meter: Meter) -> Outcome:
    parameters = _breeding_parameters(regressor(settings, data))
    random = np.random.RandomState(seed % 2**32)
    inputs = np.asfortranarray(data.inputs)
    last = settings.generation_limit(meter.budget, _OWN_GENERATIONS)
    progress = Progress()
    parents, chosen, by_size = None, None, dict[int, Any]()
    while True:
        programs = []
        for program_seed in random.randint(MAX_INT, size=meter.allowance(settings.population)):
            (program,) = _parallel_evolve(1, parents, inputs, data.target, data.weights, [program_seed], parameters)
            programs.append(_penalised(program))
            meter.spend(1)
            if program.raw_fitness_ <= by_size.get(program.length_, program).raw_fitness_:
                by_size[program.length_] = program
            if program.fitness_ < (chosen.fitness_ if chosen else math.inf):
                chosen = program
                meter.note_best(_tree(program))
            if meter.stop_reason:
                break
        parents = programs
        error = min(program.raw_fitness_ for program in programs)
        progress.add(meter.evaluations, error)
        if reason := meter.stop_reason or progress.stop_reason(error <= _EXACT, last):
            break
    models = [_tree(program) for program in by_size.values() if program.raw_fitness_ < math.inf]
    return peer_outcome(data, _tree(chosen) if chosen else None, models, reason, progress)


def _function(op: Op) -> Any:
    """Our primitives stand in for gplearn's, whose protection no formula of ours could spell."""
    primitive = PRIMITIVES[op]
    value = partial(primitive.value, np)
    function = (lambda u: value(u)) if primitive.arity == 1 else (lambda u, v: value(u, v))
    return make_function(function=function, name=op.name, arity=primitive.arity, wrap=False)


def _breeding_parameters(model: Any) -> dict[str, Any]:
    functions = model.function_set
    rates = [model.p_crossover, model.p_subtree_mutation, model.p_hoist_mutation, model.p_point_mutation]
    return {
        **model.get_params(),
        "_metric": model.metric,
        "_transformer": None,
        "arities": {f.arity: [g for g in functions if g.arity == f.arity] for f in functions},
        "method_probs": np.cumsum(rates),
    }


def _penalised(program: Any) -> Any:
    if program.length_ > _MAX_NODES or (program.length_ > _MAX_DEPTH and program.depth_ > _MAX_DEPTH):
        program.raw_fitness_ = math.inf
    program.fitness_ = program.fitness()
    return program


def _tree(program: Any) -> Tree:
    """A program is in prefix order: a column's number, a float, or a function."""
    nodes = iter(program.program)

    def read() -> Expr:
        node = next(nodes)
        if isinstance(node, int | float):
            return variable(node) if isinstance(node, int) else constant(node)
        return apply(Op[node.name], *(read() for _ in range(node.arity)))

    return flatten(read())
