"""The main loop of the thesis (Figure 17)."""

import math
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures, explained
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.tree import Floats, Forest, Ints, Tree, constant, flatten
from hgsfi_dist.expression.values import freed_for, values_of
from hgsfi_dist.kernels import fits
from hgsfi_dist.kernels.fits import LmSettings
from hgsfi_dist.kernels.rows import Rows
from hgsfi_dist.methods.hgsfi import breeding
from hgsfi_dist.methods.hgsfi.adapting import AdaptiveRates
from hgsfi_dist.methods.hgsfi.breeding import Breeder, normalised_performance
from hgsfi_dist.methods.hgsfi.settings import HgsfiSettings
from hgsfi_dist.methods.hgsfi.simplifying import final_model, simplified
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.methods.protocol import GENERATION, INTERRUPTED, Outcome


class _Population(NamedTuple):
    forest: Forest
    absolute: Floats  # each individual's sum of absolute residuals
    squared: Floats

    def after(self, newcomers: "_Population", survivors: Ints) -> "_Population":
        return _Population(
            Forest.join([newcomers.forest, self.forest.take(survivors)]),
            np.concatenate([newcomers.absolute, self.absolute[survivors]]),
            np.concatenate([newcomers.squared, self.squared[survivors]]),
        )


def prepare() -> None:
    fits.prepare()
    breeding.prepare()


def search(data: Dataset, settings: HgsfiSettings, seed: int, meter: Meter) -> Outcome:
    breeder = Breeder(settings, len(data.names), seed)
    rows, lm = Rows.of(data.inputs, data.target, data.weights), _lm_settings(settings)
    critic = _Critic(data, settings, meter)
    adaptive = AdaptiveRates(settings, seed) if settings.adaptive_rates else None

    def evaluate(forest: Forest) -> _Population:
        fitted = meter.fit(forest, rows, lm)
        return _Population(fitted.forest, fitted.absolute, fitted.squared)

    population = newcomers = evaluate(_initial_trees(data, settings, breeder))
    while True:
        critic.measure(population, newcomers)
        if stop_reason := critic.reason_to_stop():
            return _outcome(critic, data, settings, stop_reason)
        pool = breeder.reproduce(population.absolute, settings.population - settings.elitism)
        sizes = population.forest.sizes[pool]
        pool, changes = adaptive.draw_changes(pool, sizes) if adaptive else (pool, breeder.draw_changes(sizes))
        offspring = breeder.offspring(population.forest, pool, changes)
        survivors = pool[~changes.changed]
        if settings.elitism:
            survivors = np.concatenate([survivors, [population.absolute.argmin()]])
        if settings.simplify:
            offspring = Forest.of([simplified(tree, settings) for tree in offspring.trees()])
        newcomers = evaluate(offspring)
        if not offspring.n_trees and not meter.seconds_left:  # the meter reads the clock only for scored models
            critic.forget_idle_generations()
            return _outcome(critic, data, settings, INTERRUPTED if meter.watch.interrupted else "max_seconds")
        if adaptive:
            adaptive.learn(population.absolute[pool[changes.changed]], newcomers.absolute)
        population = population.after(newcomers, survivors)


class _Critic:
    """The thesis's measure procedure: keeps the best model so far, and the rows of Figure 19."""

    def __init__(self, data: Dataset, settings: HgsfiSettings, meter: Meter) -> None:
        self.best: Tree | None = None
        self.history: list[tuple[float, ...]] = []
        self.totals = Measures(data.target, data.target, data.weights)
        self._settings, self._meter = settings, meter
        self._least_error = math.inf
        self._performance_of_trials = self._performance_of_bests = 0.0

    def measure(self, population: _Population, newcomers: _Population) -> None:
        best = int(population.absolute.argmin())
        if population.absolute[best] < self._least_error:
            self.best = population.forest.tree(best).copy()
            self._least_error = float(population.absolute[best])
            self._meter.note_best(self.best)
        performance, squared = normalised_performance(population.absolute), float(population.squared[best])
        self._performance_of_trials += normalised_performance(newcomers.absolute).sum()
        self._performance_of_bests += performance[best]
        generation, trials = len(self.history), self._meter.evaluations
        online, offline = self._performance_of_trials / trials, self._performance_of_bests / (generation + 1)
        r2 = explained(squared, self.totals.ss_corrected)
        average = performance.sum() / len(performance)
        self.history.append((generation, trials, online, offline, performance[best], average, squared, r2))

    def forget_idle_generations(self) -> None:
        """End where a replay by the count of evaluations will."""
        trials = [row[1] for row in self.history]
        del self.history[trials.index(trials[-1]) + 1 :]

    def reason_to_stop(self) -> str | None:
        wanted = self._settings.convergence
        if wanted is not None and explained(self._least_error, self.totals.sum_abs_target) > wanted:
            return "converged"
        if self._meter.stop_reason:
            return self._meter.stop_reason
        return "max_generations" if len(self.history) > self._settings.max_generations else None


def _lm_settings(settings: HgsfiSettings) -> LmSettings:
    return LmSettings(
        max_iterations=settings.lm_iterations if settings.lm else 0,
        damping=settings.lm_damping,
        damping_up=settings.lm_damping_factor,
        damping_down=settings.lm_damping_factor,
        scale_damping=settings.lm_scale_damping,
        absolute_tolerance=settings.lm_tolerance,
        # At a minimum, Figure 7 only raises its damping until the iterations run out.
        relative_gain=1e-6,
    )


def _initial_trees(data: Dataset, settings: HgsfiSettings, breeder: Breeder) -> Forest:
    # LM lowers squared residuals and can raise absolute ones, so each start formula also enters as written.
    written = [parse(formula, data.names) for formula in settings.start_formulas]
    given = [*written, *(freed_for(tree, data.inputs) for tree in written)][: settings.population]
    return Forest.join([Forest.of(given), breeder.random_trees(settings.population - len(given))])


def _outcome(critic: _Critic, data: Dataset, settings: HgsfiSettings, stop_reason: str) -> Outcome:
    best = critic.best
    if best is None:  # no model was finite
        best = flatten(constant(np.average(data.target, weights=data.weights)))
    tree = final_model(best, data.inputs, settings)
    error = Measures(values_of(tree, data.inputs), data.target, data.weights).sum_abs_residual
    return Outcome(tree, 1 / (1 + error), stop_reason, np.array(critic.history, GENERATION))
