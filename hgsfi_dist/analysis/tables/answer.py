"""An answer in words and tables, the same for the terminal, the page and `summary()`."""

import math
from collections.abc import Iterator
from dataclasses import replace

from hgsfi_dist.analysis.numbers import MISSING, number, on_scale
from hgsfi_dist.analysis.statistics.finding import RULED_OUT, Finding
from hgsfi_dist.analysis.tables.table import Table
from hgsfi_dist.analysis.tables.terminal import plain_lines
from hgsfi_dist.data.names import listed
from hgsfi_dist.expression.calls import used_in
from hgsfi_dist.expression.export import latex_name
from hgsfi_dist.expression.printing import spell_number
from hgsfi_dist.fitting.model import Constant, Model
from hgsfi_dist.fitting.rounding import FEWEST_DIGITS
from hgsfi_dist.text import counted, printable

_STATUSES = {
    "fitted": "fitted",
    "tied": "fitted once for several places",
    "undetermined": "undetermined: other values fit as well",
    "typical": "differs by group; this is the typical value",
    "held": "held at this value",
    "unknown": "saved without its error",
}
# By the most extra nats. One nat is odds of about 3 to 1, and three are 20 to 1.
_GRADES = ((1.0, "about as likely"), (3.0, "less likely"), (RULED_OUT, "much less likely"), (math.inf, "ruled out"))
_MOST_DIGITS = 10
_MOST_GROUPS = 40  # in a table
_MOST_NAMED = 8  # inputs in a sentence


def summary_of(finding: Finding) -> str:
    model = finding.model
    parts = [
        "\n".join([f"  {finding.target} = {model.display}", *(f"  {line}" for line in definitions(model))]),
        model.contradiction,
        constants_table(model),
        groups_table(model),
        "\n".join(noise_sentences(finding)),
        f"LaTeX: {equation(finding)}\nAt full precision: {model.formula}",
        errors_table(finding),
        alternatives_table(finding),
    ]
    texts = ("\n".join(plain_lines(part)) if isinstance(part, Table) else part for part in parts if part)
    return "\n".join(map(printable, "\n\n".join(texts).split("\n")))


def equation(finding: Finding) -> str:
    return f"{latex_name(finding.target)} = {finding.model.latex()}"


def definitions(model: Model) -> list[str]:
    return [f"where {function.definition}" for function in used_in(model.tree, model.functions)]


def constants_table(model: Model) -> Table | None:
    rows = [
        {
            "Constant": constant.name,
            "Value": _value(constant, model),
            "Standard error": _error(constant),
            **({"Unit": constant.unit or ("" if constant.status == "held" else "unknown")} if model.units else {}),
            "Note": _STATUSES[constant.status],
        }
        for constant in model.constants_table
        if constant.group is None
    ]
    notes = [f"No constant differs by {model.groups.column}."] if model.groups and not len(model.varying) else []
    return Table.of("constants", f"Constants of {model.named}", rows, notes) if rows else None


def groups_table(model: Model) -> Table | None:
    if model.groups is None or not len(model.varying):
        return None
    groups, names = model.groups, model.constant_names
    rows = {label: {groups.column: label} for label in groups.labels[:_MOST_GROUPS]}
    for constant in model.constants_table:
        if constant.group in rows:
            rows[constant.group][constant.name] = f"{_own_value(constant)} {_error(constant)}"
    spreads = ", ".join(f"{names[slot]} by {groups.spreads[slot]:.3g}" for slot in model.varying)
    notes = [f"As standard deviations, the groups differ in {spreads}."]
    if len(groups.labels) > len(rows):
        notes.append(f"These are the first {len(rows)} of {len(groups.labels):,} groups; constants_ has them all.")
    return Table.of("groups", f"Constants by {groups.column}", list(rows.values()), notes)


def _error(constant: Constant) -> str:
    return f"± {constant.standard_error:#.2g}".rstrip(".") if math.isfinite(constant.standard_error) else MISSING


def _own_value(constant: Constant) -> str:
    """To the second digit of its error."""
    value, error = constant.value, constant.standard_error
    digits = _digits_for(value, error) if value and 0 < error < math.inf else _MOST_DIGITS
    return spell_number(value, {value: min(max(digits, 2), _MOST_DIGITS)})


def _digits_for(value: float, error: float) -> int:
    return math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2


def _value(constant: Constant, model: Model) -> str:
    """As in the formula, or to the second digit of its error if that takes one or two more."""
    value, error = constant.value, constant.standard_error
    digits = model.digits.get(value)
    if digits and value and 0 < error < math.inf:
        wanted = _digits_for(value, error)
        digits = max(wanted, digits, FEWEST_DIGITS) if wanted <= digits + 2 else digits
    return spell_number(value, {value: digits} if digits else {})


def noise_sentences(finding: Finding) -> Iterator[str]:
    model = finding.model
    if model.noise is not None:
        typical = f"; a row of typical weight has 1/{math.sqrt(model.typical_precision):.3g} of that"
        is_weighted = model.typical_precision != 1 and model.noise.name != "known"
        yield f"Noise: {model.noise}{f' at a weight of 1{typical}' * is_weighted}."
    if wild := [finding.row_numbers.get(row, row) for row in model.wild_rows]:
        counting = "" if finding.row_numbers else ", counting from 0"
        yield f"Set aside {counted(len(wild), 'row')} that the noise cannot explain{counting}: {listed(wild)}."


def errors_table(finding: Finding) -> Table:
    own, check = finding.alternatives[0], finding.check
    fitted = "Fitted" if finding.rows is None else f"Fitted, {counted(finding.rows, 'row')}"
    scores = [("formula", fitted, own.rmse, own.r2), *check.scores]
    rows = [
        {"Model": name, "Rows": part, "RMSE": number(rmse, ".4g"), "R²": number(r2, ".6f")}
        for name, part, rmse, r2 in scores
    ]
    title = "Errors" if finding.model.typical_precision == 1 else "Weighted errors"
    return Table.of("errors", title, rows, [check.how, check.verdict])


def alternatives_table(finding: Finding) -> Table | None:
    if len(finding.alternatives) < 2:
        return None
    evidence = zip(finding.alternatives, finding.extra_nats, finding.probabilities, strict=True)
    rows = [
        {
            "No.": position,
            "Size": len(one.model.tree),
            "R²": number(one.r2, ".6f"),
            "Extra nats": number(extra, ".1f"),
            "Probability": number(probability, ".2f"),
            "Evidence": next((grade for most, grade in _GRADES if extra < most), MISSING) if position else "the answer",
            "Formula": one.model.display,
        }
        for position, (one, extra, probability) in enumerate(evidence)
    ]
    meaning = "Each extra nat of description length makes a formula e times less likely than the best of these."
    table = Table.of("alternatives", "Alternatives", rows, [meaning, _where_to_measure(finding)])
    return replace(table, maths={one.model.display: one.model.latex() for one in finding.alternatives})


def _where_to_measure(finding: Finding) -> str:
    if len(finding.contenders) < 2:
        return "The rows rule out every one of these but the answer."
    if (gap := finding.disagreement) is None or not gap.used:
        return ""
    columns = finding.model.columns
    place = [f"{finding.labels[at]} = {on_scale(gap.point[at], columns[at].scale)}" for at in gap.used]
    where = ", ".join(place[:_MOST_NAMED]) + " and so on" * (len(place) > _MOST_NAMED)
    low, high = (on_scale(value, gap.high - gap.low) for value in (gap.low, gap.high))
    advice = (
        "Measure there next." if gap.spreads >= 1 else "It would take many rows there, or a wider range, to decide."
    )
    return (
        f"Formulas {listed(finding.contenders)} disagree most at {where}: from {low} to {high}, "
        f"which is {number(gap.spreads, '.2g' if gap.spreads < 10 else '.0f')} times the noise. {advice}"
    )
