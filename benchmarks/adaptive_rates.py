"""`python -m benchmarks.adaptive_rates FOLDER` pairs the runs of a sweep over `ga.adaptive_rates` by their seeds."""

import sys

import pandas as pd
from scipy.stats import binomtest


def compared(runs):
    pairs = runs.pivot(index=["problem", "seed"], columns="adaptive_rates", values="success").astype(bool)
    lost, gained = (pairs[False] & ~pairs[True]).sum(), (pairs[True] & ~pairs[False]).sum()
    figures = {"pairs": len(pairs), "lost": lost, "gained": gained}
    figures["p"] = binomtest(gained, lost + gained).pvalue if lost + gained else 1.0
    for adaptive, own in runs.groupby("adaptive_rates"):
        name, successes = "adaptive" if adaptive else "fixed", own[own["success"].astype(bool)]
        figures[f"{name}: success %"] = 100 * len(successes) / len(own)
        figures[f"{name}: correct %"] = 100 * own["correct"].mean()
        figures[f"{name}: generations of a success"] = successes["generations"].mean()
        figures[f"{name}: evaluations for a success"] = own["evaluations"].sum() / len(successes)
    return pd.Series(figures)


if __name__ == "__main__":
    runs = pd.read_parquet(f"{sys.argv[1]}/runs")
    print(runs.groupby(["lm", "mutation_rate", "crossover_rate"]).apply(compared).T.to_string(float_format="%.4g"))
