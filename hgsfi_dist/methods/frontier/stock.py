"""The atoms that growth screens, with their values on an epoch's rows."""

import numpy as np

from hgsfi_dist.expression.tree import Floats, Ints
from hgsfi_dist.methods.frontier.arena import Arena
from hgsfi_dist.methods.frontier.genome.editing import MAX_GENES
from hgsfi_dist.methods.frontier.genome.growth import Stock
from hgsfi_dist.methods.frontier.seeds import basic_atoms
from hgsfi_dist.structure.genes import GENE, Genomes

_CHANGING = 1024  # atoms besides the basic ones; each new one replaces the oldest


class Stockroom:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        basic, values = self._usable(basic_atoms(arena))
        self._n_basic, self._n_added = len(basic), 0
        self._atoms = np.empty((self._n_basic + _CHANGING, MAX_GENES), GENE)
        self._values = np.zeros((len(self._atoms), arena.rows.columns.shape[1]))
        self._store(np.arange(self._n_basic), basic, values)

    @property
    def stock(self) -> Stock:
        return Stock(self._atoms, self._values[: self._n_basic + self._n_added], self._n_basic)

    def add(self, drafts: Genomes) -> None:
        atoms, values = self._usable(drafts)
        self._store(self._n_basic + (self._n_added + np.arange(len(atoms))) % _CHANGING, atoms, values)
        self._n_added += len(atoms)

    def _usable(self, drafts: Genomes) -> tuple[Genomes, Floats]:
        """Those that are a single term and finite on every row, with their values scaled to at most 1."""
        atoms = self._arena.finished(drafts)
        values = self._arena.values(atoms)
        sizes, levels = np.abs(values).max(axis=1, initial=0), atoms["level"]
        n_terms = (((levels == 0).cumsum(axis=1) == 1) & (levels == 1)).sum(axis=1)
        usable = np.flatnonzero((sizes > 0) & (sizes < np.inf) & (n_terms == 1))
        return atoms.take(usable, axis=0), values[usable] / sizes[usable, None]

    def _store(self, places: Ints, atoms: Genomes, values: Floats) -> None:
        self._atoms[places] = atoms
        self._values[places, : values.shape[1]] = values
