"""Rows that sum up other rows: a total, a mean, a standard deviation.

No list of labels covers every language, so the numbers decide: a row is a summary if it matches a statistic of
the rows above more closely than chance allows. A label, or anything else that sets it apart, lowers that bar.
"""

import math
import warnings
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from hgsfi_dist.data.reading.cells import Column, Grid
from hgsfi_dist.data.reading.settings import TableSettings
from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.tree import Floats, Ints

# At the end of a table these are enough alone. The others could be a name, a state or a category.
_SURE_LABELS = (
    r"(grand |sub-?)?totals?|totale|totaal|summe|gesamt|mean|average|avg|median|mittelwert|durchschnitt|moyenne"
    r"|promedio|gemiddelde|minimum|maximum|variance|st(d|andard)?\.? ?(dev|deviation|err|error)|standardabweichung"
    r"|итого|всего|среднее|[合总總]計|[合总]计|平均值?|합계|평균"
)
_LIKELY_LABELS = (
    r"sum+a?|som+[ae]?|m[eé]di\pL*|mittel|m[ií]n(im\pL+)?|m[aá]x(im\pL+)?|s\.?[de]\.?|sem|std|stabw|var|cv|r?sd|n"
    r"|count|range|q[13]|[μσΣ∑Ø⌀]"
)
_TAIL = 12  # rows at the end that can be summaries without a label
_MOST_LABELLED = 20  # rows further up that are checked
_MOST_COLUMNS, _MOST_CELLS = 20, 30_000  # that are compared; two columns always are
# The largest chance that a row of data would match as well, for a row with a label, apart, or neither.
_IF_LABELLED, _IF_APART, _IF_PLAIN = 0.1, 0.02, 1e-4
_ORDER_STATISTICS = ("minimum", "lower quartile", "median", "upper quartile", "maximum")


class _Match(NamedTuple):
    chance: float
    statistic: str


_NO_MATCH = _Match(1.0, "")


def refuse_summaries(grid: Grid, used: Sequence[Column], settings: TableSettings) -> None:
    rows = grid.row_numbers
    if len(rows) < 4 or settings.keep_summaries:
        return
    used = used[: min(_MOST_COLUMNS, max(2, _MOST_CELLS // len(rows)))]
    for position, statistic in _summaries(grid, np.array([column.values for column in used]).T):
        # Whoever names a row as the last one means it to be read.
        if rows[position] == settings.last_row:
            continue
        at_end = position and len(rows) - position <= _TAIL
        way_out = f"set data.last_row={rows[position] - 1} to end the table above it" if at_end else "remove it"
        evidence = f" (it holds the {statistic} of other rows)" if statistic else ""
        raise InputError(
            f"row {rows[position]} looks like a totals or summary row{evidence}; "
            f"{way_out}, or set data.keep_summaries=true if it is data"
        )


def _summaries(grid: Grid, values: Floats) -> Iterator[tuple[int, str]]:
    sure = _labelled(grid, _SURE_LABELS)
    labelled = np.union1d(sure, _labelled(grid, _LIKELY_LABELS))
    if 2 * len(labelled) > len(values):  # a category, or the rows are all means
        sure = labelled = labelled[:0]
    yield from sorted([*_labelled_summaries(values, labelled), *_closing_summaries(grid, values)])
    if len(sure) and len(values) - sure[0] <= _TAIL and np.isin(np.arange(sure[0], len(values)), labelled).all():
        yield int(sure[0]), ""


def _labelled(grid: Grid, labels: str) -> Ints:
    rows = [column.rows_saying(rf"^[(\[]?({labels})(\PL|$)") for column in grid.columns]
    return np.searchsorted(grid.row_numbers, np.unique(np.concatenate(rows)))


def _labelled_summaries(values: Floats, labelled: Ints) -> Iterator[tuple[int, str]]:
    """Anywhere in the table: of all other rows, or of the group above."""
    if not len(labelled):
        return
    whole = group = _Statistics(np.delete(values, labelled, axis=0))
    start = 0
    for position in labelled[:_MOST_LABELLED].tolist():
        if position - start > 1:
            group = _Statistics(values[start:position])
        start = position + 1
        best = min(rows.match(values[position], apart=True, labelled=True) for rows in (whole, group))
        if best.chance < _IF_LABELLED / len(labelled):
            yield position, best.statistic


def _closing_summaries(grid: Grid, values: Floats) -> Iterator[tuple[int, str]]:
    """The start of a block at the table's end that sums up the rows above it."""
    for start in range(max(3, len(values) - _TAIL), len(values)):
        apart = _stands_apart(grid, start)
        if not apart and values.size > 2 * _MOST_CELLS and start < len(values) - 1:
            continue
        above = _Statistics(values[:start])
        matches = [above.match(row, apart) for row in values[start:]]
        # The same statistic twice is a repeated measurement.
        distinct = len({match.statistic for match in matches}) == len(matches) and _NO_MATCH not in matches
        whole_block = distinct and math.prod(match.chance for match in matches) < (_IF_APART if apart else _IF_PLAIN)
        # A new series of measurements may well start at the last one's minimum.
        moments = [match.chance for match in matches if match.statistic not in _ORDER_STATISTICS]
        if whole_block or (apart and min(moments, default=1) < _IF_APART / len(matches) ** 2):
            yield start, matches[0].statistic


def _stands_apart(grid: Grid, position: int) -> bool:
    """It follows a blank row, or lacks a cell that the rows above have, or has a word unlike theirs."""
    rows = grid.row_numbers
    gaps = np.diff(rows[max(0, position - 50) : position + 1]) > 1
    if gaps[-1] and gaps.mean() < 0.5:
        return True
    for column in grid.columns[:_MOST_COLUMNS]:
        if column.is_numeric:
            blank = np.isnan(column.values[max(0, position - 50) : position + 1])
            if blank[-1] and not blank[:-1].any():
                return True
        elif _is_odd_one(*column.words_up_to(int(rows[position]), 50)):
            return True
    return False


def _is_odd_one(word: str, earlier: Sequence[str]) -> bool:
    if len(earlier) < 3 or word in earlier:
        return False
    codes = all(any(map(str.isdigit, other)) for other in earlier)
    return not word or (codes and not any(map(str.isdigit, word))) or 2 * len(set(earlier)) <= len(earlier)


class _Statistics:
    """Of the columns of some rows."""

    def __init__(self, rows: Floats) -> None:
        with warnings.catch_warnings(action="ignore"):  # about columns that are blank, or overflow
            self._rows, self._varies = rows, np.nanmax(rows, axis=0) > np.nanmin(rows, axis=0)
            count, mean, deviation = (~np.isnan(rows)).sum(axis=0), np.nanmean(rows, 0), np.nanstd(rows, 0, ddof=1)
            order = np.nanquantile(rows, np.linspace(0, 1, len(_ORDER_STATISTICS)), axis=0)
            self._spread = order[-1] - order[0]
            total = count * mean
            # In a doubling series every value is nearly the sum of those before it.
            self._doubles = bool(np.isclose(2 * rows[-1], total, rtol=0.01, atol=0).all())
            self._by_name = {
                "total": total,
                "mean": mean,
                "standard deviation": deviation,
                "population's standard deviation": deviation * np.sqrt(1 - 1 / count),
                "variance": deviation**2,
                "standard error": deviation / np.sqrt(count),
                "coefficient of variation": 100 * deviation / mean,
                "range": self._spread,
                "count": count,
                **dict(zip(_ORDER_STATISTICS, order, strict=True)),
            }
        self._steps = np.array([min(map(_last_place, column)) for column in rows[:_TAIL].T])

    def match(self, row: Floats, apart: bool, labelled: bool = False) -> _Match:
        """The statistic that this row is least likely to match by chance. Without a label, all columns must."""
        compared = self._varies & ~np.isnan(row)
        places = np.array(list(map(_last_place, row)))
        best = _NO_MATCH
        for name, expected in self._by_name.items() if compared.any() else ():
            tolerance = 0.501 * places + 1e-6 * np.abs(expected)
            if name == "total":  # the rows may be shown rounded, and their total not be that of what is shown
                tolerance += np.where(self._steps < 1, self._steps * math.sqrt(len(self._rows)), 0)
            hits = compared & (np.abs(row - expected) <= tolerance)
            count, out_of = int(hits.sum()), int(compared.sum())
            enough = out_of / 2 if labelled else min(2, out_of) if name == "total" else out_of
            if count >= enough and not (name == "total" and self._doubles and not labelled):
                chance = self._chance(name, row, hits, tolerance, places, apart)
                best = min(best, _Match(chance * math.comb(out_of, count), name))
        return best

    def _chance(self, name: str, row: Floats, hits: Ints, tolerance: Floats, places: Floats, apart: bool) -> float:
        """That a row of data would lie as near to the statistic in these columns."""
        rows = self._rows[:, hits]
        near = np.abs(rows - row[hits]) <= tolerance[hits]
        levels = np.array([len(np.unique(column)) for column in rows.T])
        # A minimum is some row's own value. That row is no sign of a tie, unless the column has others.
        own = name in _ORDER_STATISTICS
        ties = near.sum(axis=0) - own * (apart | (levels == len(rows)))
        reach = np.maximum(self._spread, np.abs(row - self._by_name["median"]))[hits]
        chances = np.maximum(2 * tolerance[hits] / reach, ties / len(rows))
        if not apart:  # the centre point of a designed experiment is the mean of its few levels
            within = (np.abs(row - self._by_name["mean"]) <= self._spread) & (places >= self._steps)
            chances = np.maximum(chances, (within[hits] & (2 * levels <= len(rows))) / (levels + 1))
        twins = max(0, int(near.all(axis=1).sum()) - (own and apart))
        return max(float(chances.clip(max=1).prod()), twins / len(rows), _IF_PLAIN * bool(twins))


def _last_place(value: float) -> float:
    """What the number's last digit counts: 0.01 for 2.75. Zeros at its end may be rounding, up to 1% of it."""
    if not math.isfinite(value):
        return math.inf
    exponent = int(Decimal(repr(float(value))).normalize().as_tuple().exponent)
    return min(10.0**exponent, max(1.0, abs(value) / 100))
