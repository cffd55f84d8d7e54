"""What each part of a formula costs to describe, in nats: the less usual in laws, the more."""

import numpy as np

from hgsfi_dist.expression.primitives import Op
from hgsfi_dist.methods.frontier.genome.genes import BRACKET, INPUT, TERM
from hgsfi_dist.methods.frontier.genome.prices import PRICES, Prices


def price_list() -> Prices:
    prices = np.zeros(1, PRICES)
    kinds = prices["kinds"][0]
    kinds[:] = 6.0
    kinds[[TERM, BRACKET, INPUT]] = 1.8, 1.0, 1.0
    kinds[[Op.EXP, Op.LOG, Op.SIN, Op.COS, Op.TANH, Op.ARCSIN]] = 3.0, 3.0, 4.0, 4.0, 5.0, 5.0
    prices["exponents"] = [
        # 1, -1, ±2, ±1/2, ±3, other whole, other halves, other fractions, fitted
        [0.0, 0.2, 1.3, 2.5, 2.6, 3.5, 4.5, 6.5, 1.5],
        [0.0, 0.3, 1.8, 1.5, 4.0, 6.0, 5.0, 7.0, 2.5],
        [0.0, 2.0, 2.0, 4.0, 4.0, 6.0, 7.0, 8.0, 4.0],
    ]
    prices["choice"] = 1.0
    prices["input_again"] = 1.0
    prices["part_again"] = 3.0
    prices["nested"] = 2.0
    prices["power"] = -4.0
    prices["phase"] = 1.0
    prices["simple_coefficient"] = 2.0
    prices["digits"] = 1.5
    prices["tame_wave"] = 5.0
    import os

    if os.environ.get("PRIOR"):
        prices.view("f8")[:] = np.load(os.environ["PRIOR"])
    return prices
