"""Section IV of the paper: how one generation of models becomes the next."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hgsfi_dist.expression.tree import MAX_NODES, Expr, Floats
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.methods.miso import shapes
from hgsfi_dist.methods.miso.blend import Blend
from hgsfi_dist.methods.miso.settings import MisoSettings
from hgsfi_dist.methods.miso.shapes import Shape


class Model(NamedTuple):
    shapes: list[Shape]  # one for each input
    perturbations: Floats  # the c of equation 7
    corners: Floats  # with the perturbations
    error: float  # the L1 norm in equation 2
    squared_error: float

    @property
    def fitness(self) -> float:
        return 1 / (1 + self.error)


class Breeder:
    def __init__(self, blend: Blend, names: tuple[str, ...], settings: MisoSettings, seed: int, meter: Meter):
        self._blend, self._settings, self._meter = blend, settings, meter
        self._random = np.random.default_rng(seed)
        self._inputs = range(len(names))
        self._scalable = [i for i in self._inputs if names[i] in (settings.scaled_inputs or names)]
        self._values = np.empty_like(blend.points)
        self._loaded: list[Shape | None] = [None] * len(names)
        room = (MAX_NODES - 3 * blend.n_corners) // (blend.n_corners - 1)
        self._max_size = min(settings.max_shape_size, room)

    def newcomers(self, count: int) -> Iterator[Model]:
        for _ in range(count):
            if self._meter.stop_reason:
                return
            drawn = [shapes.random_shape(self._random, self._settings.max_exponent) for _ in self._inputs]
            yield self._scored(drawn, np.zeros(self._blend.n_corners))

    def next_generation(self, models: list[Model]) -> Iterator[Model]:
        """Ends early if the budget does."""
        settings = self._settings
        yield from sorted(models, key=lambda model: model.error)[: settings.elites]
        parents = self._roulette(models, settings.population - settings.elites - settings.newcomers)
        children = [list(parent.shapes) for parent in parents]
        for first, second in zip(children[::2], children[1::2], strict=False):
            self._cross(first, second)
        for parent, child in zip(parents, children, strict=True):
            self._mutate(child, parent.perturbations)
            if self._meter.stop_reason:
                return
            is_new = any(ours is not theirs for ours, theirs in zip(child, parent.shapes, strict=True))
            yield self._scored(child, parent.perturbations) if is_new else parent
        yield from self.newcomers(settings.newcomers)

    def _roulette(self, models: list[Model], count: int) -> list[Model]:
        wheel = np.cumsum([model.fitness for model in models])
        return [models[i] for i in wheel.searchsorted(self._random.random(count) * wheel[-1])]

    def _cross(self, first: list[Shape], second: list[Shape]) -> None:
        """Table 1 sums to more than 1, so each operator fires on its own chance."""
        settings = self._settings
        if self._fires(settings.crossover_rate) and len(first) > 1:
            cut = self._one_of(self._inputs[1:])
            first[cut:], second[cut:] = second[cut:], first[cut:]
        if self._fires(settings.arithmetic_rate):
            i, share = self._one_of(self._inputs), self._random.random()
            f, g = first[i].expr, second[i].expr
            self._replace(first, i, shapes.averaged(f, g, share))
            self._replace(second, i, shapes.averaged(f, g, 1 - share))
        for rate, combined in (
            (settings.composition_rate, shapes.composed),
            (settings.multiplication_rate, shapes.multiplied),
        ):
            if self._fires(rate):
                i = self._one_of(self._inputs)
                f, g = first[i].expr, second[i].expr
                self._replace(first, i, combined(f, g))
                self._replace(second, i, combined(g, f))

    def _mutate(self, child: list[Shape], perturbations: Floats) -> None:
        if self._fires(self._settings.scaling_rate):
            self._scale(child, self._one_of(self._scalable), perturbations)
        if self._fires(self._settings.reflection_rate):
            i = self._one_of(self._inputs)
            self._replace(child, i, shapes.reflected(child[i].expr))

    def _scale(self, child: list[Shape], i: int, perturbations: Floats) -> None:
        """Try each of the paper's factors on input i, and keep the fittest."""
        if child[i].expr == shapes.X or self._meter.stop_reason:
            return
        self._evaluate(child)
        self._loaded[i] = None
        least, chosen = np.inf, None
        for factor, at_factor, values in child[i].scalings(self._blend.points[i]):
            self._values[i] = values
            error, _ = self._blend.errors(self._blend.load(self._values) + perturbations)
            self._meter.spend(1)
            if self._meter.stop_reason:
                return
            if error < least:
                least, chosen = error, (factor, at_factor)
        if chosen and chosen[0] != 1:
            self._replace(child, i, shapes.scaled(child[i].expr, *chosen))

    def _replace(self, child: list[Shape], i: int, expr: Expr) -> None:
        """A child keeps its parent's shape if the new one is too large or has lost its ends."""
        if expr is not child[i].expr and (shape := Shape.sound(expr, self._max_size)):
            child[i] = shape

    def _scored(self, child: list[Shape], perturbations: Floats) -> Model:
        self._evaluate(child)
        given = self._blend.load(self._values)
        corners = self._blend.searched(given + perturbations)
        self._meter.spend(1)
        return Model(child, corners - given, corners, *self._blend.errors(corners))

    def _evaluate(self, child: list[Shape]) -> None:
        """Values are not kept with the shapes, so that memory does not grow as population times rows."""
        for i, shape in enumerate(child):
            if shape is not self._loaded[i]:
                self._values[i], self._loaded[i] = shape.at(self._blend.points[i]), shape

    def _fires(self, rate: float) -> bool:
        return self._random.random() < rate

    def _one_of(self, choices: Sequence[int]) -> int:
        return choices[int(len(choices) * self._random.random())]
