"""The plain models that always compete: a line, a logarithm, a power, an exponential and a saturation curve."""

import numpy as np

from hgsfi_dist.expression.tree import Floats, Tree
from hgsfi_dist.fitting.refitting import THOROUGH, unit_weights
from hgsfi_dist.methods.frontier.arena import Arena, as_drafts
from hgsfi_dist.methods.frontier.genome.translation import PLAIN
from hgsfi_dist.methods.frontier.lens import Lens
from hgsfi_dist.methods.frontier.shapes import OFFSET, curves, telling_inputs
from hgsfi_dist.methods.frontier.stage import Stage
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.settings import Budget
from hgsfi_dist.structure.genes import HELD, INPUT, gene

_MOST_INPUTS = 4
_MARGIN = 25.0  # nats behind the most promising
_MOST_MODELS = 12


def plain_models(stage: Stage, weights: Floats | None, only_exact: bool) -> list[Tree]:
    """The promising ones, fitted, in the inputs that tell most. They count against no budget."""
    language = stage.language
    lens = Lens(tuple(column.origin * (language.adds and column.is_very_far) for column in stage.data.columns))
    rows = lens.shows(stage.sample)
    weights = rows.counts * rows.precisions if weights is None else weights[stage.rows]
    weights = unit_weights(rows.target, weights * stage.frame.slopes**2 if stage.frame else weights)
    arena = Arena(rows, weights, language.on(stage.data, np.array(lens.origins), ()), Meter(Budget()))
    slopes = [[OFFSET, gene(2, INPUT, 1.0, HELD, column)] for column in range(len(rows.names))]
    telling = telling_inputs(rows.inputs, rows.target)[:_MOST_INPUTS]
    shapes = [shape for column in telling for shape in curves(rows.inputs[:, column], column)]
    drafts = as_drafts([*slopes, *([*slope, OFFSET] for slope in slopes), *shapes])
    genomes, traits = arena.fit(arena.finished(drafts), THOROUGH)
    traits["error"] = traits["error"].clip(stage.rounding**2)
    promises = arena.promise(traits)
    by_structure = {traits["structure"][place]: place for place in np.argsort(-promises, kind="stable")}
    # A promise knows nothing of the constants that groups may share.
    most, margin = (2 * _MOST_MODELS, np.inf) if stage.has_groups else (_MOST_MODELS, _MARGIN)
    best = sorted(by_structure.values(), key=promises.__getitem__)[:most]
    best = [place for place in best if promises[place] < promises[best[0]] + margin]
    best = [place for place in best if traits["error"][place] <= stage.precision**2 or not only_exact]
    return [stage.tree_of(lens.in_inputs(tree)) for tree in arena.written(genomes[best], PLAIN)[0].trees()]
