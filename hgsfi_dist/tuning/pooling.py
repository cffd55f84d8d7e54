"""How good each setting is, judged by its own runs and by those of its neighbours."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from threadpoolctl import threadpool_limits

from hgsfi_dist.expression.tree import Floats


def pooled(places: Sequence[Sequence[float]], scores: Sequence[Floats]) -> Floats:
    """The mean of each setting's scores, smoothed by a Gaussian process.

    A few runs say little, and the luckiest of many settings is seldom the best. The process trusts a mean by its
    number of runs, and learns from the means how far a neighbour's evidence carries.
    """
    means, counts = np.array([one.mean() for one in scores]), np.array([len(one) for one in scores])
    spread = np.concatenate(scores).std()
    if not spread:
        return means
    inputs, centre = np.array(places), np.average(means, weights=counts)
    smooth = ConstantKernel(0.1, (1e-3, 10)) * Matern(np.full(inputs.shape[1], 0.5), (0.1, 5), nu=2.5)
    own = WhiteKernel(1e-3, (1e-5, 1))  # what no neighbour shares
    process = GaussianProcessRegressor(smooth + own, alpha=_noise(scores) / spread**2 / counts)
    # On one thread, the sums do not depend on the number of cores.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        process.fit(inputs, (means - centre) / spread)
        return np.asarray(centre + spread * process.kernel_(inputs) @ process.alpha_)


def _noise(scores: Sequence[Floats]) -> float:
    """The variance between the runs of one setting."""
    freedom = sum(len(one) - 1 for one in scores)
    return float(sum(len(one) * one.var() for one in scores) / freedom) if freedom else 0.0
