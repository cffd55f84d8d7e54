"""The dimensions of a hole's arguments, and the short products of them, for the kernels."""

from itertools import combinations, islice, product

import numpy as np

from hgsfi_dist.expression.tree import Floats
from hgsfi_dist.methods.frontier.genome.dimensions import SAME, Dimensions

# By the number of inputs in a product: the exponents that each may have.
_EXPONENTS = (
    (1, -1, 2, -2, 0.5, -0.5, 3, -3, 4, -4),
    (1, -1, 2, -2, 0.5, -0.5, 3, -3),
    (1, -1, 2, -2, 0.5, -0.5),
    (1, -1, 2, -2),
)
_MOST_NUMBERS = 400_000  # for the products of one size


def dimensions_of(powers: Floats) -> Dimensions:
    """From the base dimensions' powers of each argument, and then of the value."""
    weights = np.sqrt(np.arange(powers.shape[1]) + np.pi)
    *inputs, target = (powers @ weights).tolist()
    dimensioned = [column for column, dimension in enumerate(inputs) if abs(dimension) > SAME]
    products = [np.empty((0, len(inputs)))]
    for size, exponents in enumerate(_EXPONENTS, 1):
        choices = np.array(list(product(exponents, repeat=size)), float)
        for columns in islice(combinations(dimensioned, size), _MOST_NUMBERS // len(choices) // len(inputs)):
            products.append(np.zeros((len(choices), len(inputs))))
            products[-1][:, columns] = choices
    table = np.vstack(products)
    of_products = (table @ np.nan_to_num(inputs)).round(9)
    order = np.lexsort((_effort(table), of_products))
    return Dimensions(np.array(inputs), target, of_products[order], table[order])


def _effort(table: Floats) -> Floats:
    sizes = np.abs(table)
    efforts: Floats = np.where(sizes == 0.5, 2.0, (sizes > 0) + 0.4 * sizes).sum(axis=1)
    return efforts
