"""Operon's NSGA-II on accuracy and length, assembled from the parts and defaults of pyoperon's regressor.

That regressor itself counts time in whole seconds, reports no progress and cannot be stopped.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyoperon

from hgsfi_dist.expression.primitives import ARITY, BY_NAME, Op
from hgsfi_dist.expression.tree import Expr, Floats, apply, constant, variable
from hgsfi_dist.methods.operon import NODE_TYPES, OperonSettings

_OPS = {pyoperon.NodeType[node]: BY_NAME[name] for name, node in NODE_TYPES.items()}
_NO_LIMIT = 2**62
_SECONDS_BETWEEN_WAKES = 0.1
_MAX_DEPTH, _INITIAL_LENGTH, _TOURNAMENT = 10, 10, 5


class Candidate(NamedTuple):
    length: int
    error: float  # mean squared error after linear scaling, as a share of the target's variance
    tree: Any


def _candidates(models: Any) -> list[Candidate]:
    """Operon gives the largest float32 to a model that is not finite, or not yet scored."""
    scored = [(model.Genotype, model.GetFitness(0)) for model in models]
    return [Candidate(tree.Length, error, tree) for tree, error in scored if error < 1e38]


class Listener(Protocol):
    """Called on Operon's thread. Either method ends the search by raising `Stopped`."""

    def scored(self) -> None: ...

    def finished_generation(self) -> None: ...


class Stopped(Exception):
    pass


class Algorithm:
    """Operon holds bare pointers to its parts, so each of them lives as long as this object."""

    def __init__(self, inputs: Floats, target: Floats, settings: OperonSettings) -> None:
        self._parts: list[Any] = []
        self._settings = settings
        table = self._kept(np.asfortranarray(np.column_stack([inputs, target]), np.float32))
        dataset = self._kept(pyoperon.Dataset(table))
        *variables, output = sorted(dataset.Variables, key=lambda column: column.Index)
        self._columns = {column.Hash: column.Index for column in variables}

        self._problem = problem = pyoperon.Problem(dataset)
        problem.TrainingRange = problem.TestRange = pyoperon.Range(0, len(target))
        problem.Target, problem.InputHashes = output, list(self._columns)
        nodes = {"Constant", "Variable", *(NODE_TYPES[name] for name in settings.primitives)}
        problem.ConfigurePrimitiveSet(sum(int(pyoperon.NodeType[node]) for node in nodes))

        self._primitives = problem.PrimitiveSet  # a copy
        self._dispatch = pyoperon.DispatchTable()
        self._evaluator = pyoperon.MultiEvaluator(problem)
        self._evaluator.Add(self._kept(pyoperon.Evaluator(problem, self._dispatch, pyoperon.NMSE(), True)))
        self._evaluator.Budget = _NO_LIMIT
        self._search: Any = None

    def run(self, seed: int, listener: Listener) -> None:
        """Search on one other thread until the listener stops it. This one waits where it can hear Ctrl-C."""
        endings: list[BaseException] = []

        def tell(event: Callable[[], None]) -> None:
            """An exception cancels Operon's work, but Operon does not pass it on."""
            try:
                if endings:
                    raise Stopped
                event()
            except BaseException as ending:
                endings.append(ending)
                raise

        def length(random: Any, model: Any) -> list[float]:
            tell(listener.scored)
            return [model.Genotype.Length]

        objective = pyoperon.UserDefinedEvaluator(self._problem, length)
        self._evaluator.Add(objective)
        self._search = self._assemble()
        random = pyoperon.RandomGenerator(np.uint64(seed))
        with ThreadPoolExecutor(1) as runner:
            try:
                running = runner.submit(self._search.Run, random, lambda: tell(listener.finished_generation), 1)
                # Ctrl-C does not always wake an untimed wait, and Python acts on it only once this thread runs.
                while not wait([running], _SECONDS_BETWEEN_WAKES).done:
                    pass
                running.result()
            finally:
                endings.append(Stopped())
        ending, endings[:] = endings[0], []
        if not isinstance(ending, Stopped):
            raise ending

    def leaders(self) -> list[Candidate]:
        """The front of the last whole generation."""
        return _candidates(self._search.BestFront)

    def population(self) -> list[Candidate]:
        return _candidates(self._search.Individuals)

    def expression(self, tree: Any) -> Expr:
        """Operon's nodes are in postfix order with the first operand last, and each variable has a weight."""
        stack: list[Expr] = []
        for node in tree.Nodes:
            if node.IsConstant:
                stack.append(constant(node.Value))
            elif node.IsVariable:
                stack.append(apply(Op.MUL, constant(node.Value), variable(self._columns[node.HashValue])))
            else:
                op = _OPS[node.Type]
                stack.append(apply(op, *(stack.pop() for _ in range(ARITY[op]))))
        return stack.pop()

    def _kept(self, part: Any) -> Any:
        self._parts.append(part)
        return part

    def _assemble(self) -> Any:
        kept, settings, primitives = self._kept, self._settings, self._primitives
        creator = kept(pyoperon.BalancedTreeCreator(primitives, list(self._columns), 0.0))
        coefficients = kept(pyoperon.NormalCoefficientInitializer())
        coefficients.ParameterizeDistribution(0, 1)
        trees = kept(pyoperon.UniformLengthTreeInitializer(creator))
        shortest = primitives.FunctionArityLimits()[0] + 1
        trees.ParameterizeDistribution(shortest, min(_INITIAL_LENGTH, settings.max_size))

        comparison = kept(pyoperon.CrowdedComparison())
        selector = kept(pyoperon.TournamentSelector(comparison))
        selector.TournamentSize = _TOURNAMENT
        lm = kept(pyoperon.LMOptimizer(self._dispatch, self._problem, settings.optimizer_iterations, 0))
        offspring = pyoperon.BasicOffspringGenerator(
            self._evaluator,
            kept(pyoperon.SubtreeCrossover(0.9, _MAX_DEPTH, settings.max_size)),
            self._mutation(creator, coefficients),
            selector,
            selector,
            kept(pyoperon.CoefficientOptimizer(lm)),
        )
        config = pyoperon.GeneticAlgorithmConfig(
            generations=_NO_LIMIT,
            max_evaluations=_NO_LIMIT,
            local_iterations=settings.optimizer_iterations,
            population_size=settings.population,
            pool_size=settings.population,
            p_crossover=1.0,
            p_mutation=0.25,
        )
        reinserter, sorter = kept(pyoperon.KeepBestReinserter(comparison)), kept(pyoperon.RankSorter())
        return pyoperon.NSGA2Algorithm(
            kept(config), self._problem, trees, coefficients, kept(offspring), reinserter, sorter
        )

    def _mutation(self, creator: Any, coefficients: Any) -> Any:
        primitives, limits = self._primitives, (_MAX_DEPTH, self._settings.max_size)
        nudges = pyoperon.NormalOnePointMutation(), pyoperon.NormalMultiPointMutation()
        for nudge in nudges:
            nudge.ParameterizeDistribution(0, 1)
        jump = pyoperon.DiscretePointMutation()
        for value in pyoperon.Math.Constants:
            jump.Add(value, 1.0)
        mutation = self._kept(pyoperon.MultiMutation())
        for kind in (
            *nudges,
            jump,
            pyoperon.ChangeVariableMutation(list(self._columns)),
            pyoperon.ChangeFunctionMutation(primitives),
            pyoperon.InsertSubtreeMutation(creator, coefficients, *limits),
            pyoperon.ReplaceSubtreeMutation(creator, coefficients, *limits),
            pyoperon.RemoveSubtreeMutation(primitives),
        ):
            mutation.Add(self._kept(kind), 1.0)
        return mutation
