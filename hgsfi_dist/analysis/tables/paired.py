"""The table of paired comparisons."""

from collections.abc import Sequence

from hgsfi_dist.analysis.statistics.comparisons import MEASURE_NAMES, Comparison
from hgsfi_dist.analysis.tables.table import Table


def comparison_table(comparisons: Sequence[Comparison]) -> Table:
    rows = []
    for one in comparisons:
        first, second, estimate, low, high = one.figures()
        rows.append(
            {
                "Problem": one.problem,
                "Measure": MEASURE_NAMES[one.measure],
                "First\nsetting": one.first,
                "First\nvalue": first,
                "Second\nsetting": one.second,
                "Second\nvalue": second,
                "Difference or ratio\nestimate": estimate,
                "Difference or ratio\n95% CI": f"{low} to {high}",
                "Pairs": one.pairs,
                "Corrected p": f"{one.p_corrected:.2g}",
                "Verdict": ("first is better" if one.resolved else "not resolved") + "†" * bool(one.caution),
            }
        )
    cautions = dict.fromkeys(f"† {one.caution}" for one in comparisons if one.caution)
    note = "Rates differ by percentage points, and costs by a ratio. The intervals are not corrected."
    return Table.of("comparisons", "Paired comparisons", rows, [note, *cautions])
