"""The generation loop of `miso`."""

from collections.abc import Iterable

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.expression.tree import Tree, flatten
from hgsfi_dist.kernels import predict
from hgsfi_dist.methods.fronts import best_at_each_size
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.methods.miso import blend
from hgsfi_dist.methods.miso.breeding import Breeder, Model
from hgsfi_dist.methods.miso.settings import MisoSettings
from hgsfi_dist.methods.protocol import GENERATION, Outcome
from hgsfi_dist.methods.tidying import tidied


def prepare() -> None:
    predict.prepare()
    blend.prepare()


@np.errstate(all="ignore")  # a model that overflows gets an infinite error, and never wins
def search(data: Dataset, settings: MisoSettings, seed: int, meter: Meter) -> Outcome:
    # The sample holds each input's extremes, so no row of the table lies outside the box.
    rows = data.sample(settings.max_rows, np.random.default_rng([seed, len(data)]))
    table = blend.Blend(rows, settings)
    breeder = Breeder(table, data.names, settings, seed, meter)
    record = _Record(table, rows, meter)
    models = record.generation(breeder.newcomers(settings.population))
    while not meter.stop_reason and len(record.history) <= settings.max_generations:
        models = record.generation(breeder.next_generation(models))
    tree, front = record.results()
    fit = Measures(predict.predict(tree, data.inputs) + settings.dead_zone_centre, data.target, data.weights)
    fitness, history = fit.dead_zone_fitness(settings.dead_zone), np.array(record.history, GENERATION)
    return Outcome(tree, fitness, meter.stop_reason or "max_generations", history, front)


class _Record:
    """What a run has found so far."""

    def __init__(self, table: blend.Blend, data: Dataset, meter: Meter) -> None:
        self._table, self._inputs, self._meter = table, data.inputs, meter
        self._total_squares = Measures(data.target, data.target, data.weights).ss_corrected
        self._best: Model | None = None
        self._by_size: dict[int, Model] = {}
        self._sum_of_averages = self._sum_of_bests = 0.0
        self.history: list[tuple[float, ...]] = []

    def generation(self, bred: Iterable[Model]) -> list[Model]:
        models = []
        for model in bred:
            self._consider(model)
            models.append(model)
        if models:
            self._log(models)
        return models

    def _consider(self, model: Model) -> None:
        size = sum(len(shape.tree) for shape in model.shapes)
        if size not in self._by_size or model.error < self._by_size[size].error:
            self._by_size[size] = model
        if self._best is None or model.error < self._best.error:
            self._best = model
            self._meter.note_best(self._tree(model))

    def _log(self, models: list[Model]) -> None:
        best = min(models, key=lambda model: model.error)
        average = sum(model.fitness for model in models) / len(models)
        self._sum_of_averages += average
        self._sum_of_bests += best.fitness
        done = len(self.history)
        online, offline = self._sum_of_averages / (done + 1), self._sum_of_bests / (done + 1)
        r2 = 1 - np.divide(best.squared_error, self._total_squares)
        self.history.append(
            (done, self._meter.evaluations, online, offline, best.fitness, average, best.squared_error, r2)
        )

    def _tree(self, model: Model) -> Tree:
        largest_first = sorted(range(len(model.shapes)), key=lambda i: -len(model.shapes[i].tree))
        return flatten(self._table.formula([shape.expr for shape in model.shapes], model.corners, largest_first))

    def results(self) -> tuple[Tree, list[Tree]]:
        """The best model, and the best at each size."""
        assert self._best is not None  # every budget allows one model
        leaders = best_at_each_size((size, model.error, model) for size, model in self._by_size.items())
        trees = [(tidied(self._tree(model), self._inputs), model.error) for model in leaders or [self._best]]
        return trees[-1][0], best_at_each_size((len(tree), error, tree) for tree, error in trees)
