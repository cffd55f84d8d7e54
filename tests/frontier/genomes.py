"""Genomes from formulas and back, on a small table in x and y."""

import numpy as np

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.expression.primitives import BY_NAME
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.kernels.workspace import workspace
from hgsfi_dist.methods.frontier.arena import Arena, as_drafts
from hgsfi_dist.methods.frontier.genome.broods import note_magnitudes
from hgsfi_dist.methods.frontier.genome.translation import PLAIN
from hgsfi_dist.methods.frontier.language import Language
from hgsfi_dist.methods.frontier.settings import FrontierSettings
from hgsfi_dist.methods.frontier.starts import read_start
from hgsfi_dist.methods.meter import Meter
from hgsfi_dist.settings import Budget
from hgsfi_dist.structure.reading import genes_of
from tests.naive import evaluate
from tests.random_trees import NAMES

INPUTS = np.random.default_rng(0).uniform(0.5, 2, (50, 2))


def values_of(formula):
    return evaluate(formula, dict(zip(NAMES, INPUTS.T, strict=True)))


def arena_for(formula, **changes):
    data = Dataset(NAMES, INPUTS, values_of(formula))
    language = Language.of(NAMES, FrontierSettings(primitives=tuple(BY_NAME), max_size=100))._replace(**changes)
    return Arena(data, np.ones(len(data)), language, Meter(Budget()))


def genomes_of(arena, *formulas):
    genomes = arena.finished(as_drafts([genes_of(read_start(formula, NAMES)) for formula in formulas]))
    note_magnitudes(genomes, arena.space, workspace())
    return genomes


def trees_of(arena, genomes):
    return list(arena.written(genomes, PLAIN)[0].trees())


def formulas_of(arena, genomes):
    return [spell(tree, NAMES) for tree in trees_of(arena, genomes)]
