"""The best formulas: rounded for reading, and beside a published one."""

from collections.abc import Iterator

from hgsfi_dist.analysis.results import Results
from hgsfi_dist.analysis.table import Table, number
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.data.problems import Problem, values_of
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.printing import spell

DIGITS = 6


def rounded(formula: str, problem: Problem) -> str:
    return spell(parse(formula, problem.names), problem.names, DIGITS)


def published_formula_tables(results: Results) -> Iterator[Table]:
    for problem_id, problem in results.problems.items():
        if problem.published.formula and problem.criterion:
            yield _beside_published(results, problem_id)


def _beside_published(results: Results, problem_id: str) -> Table:
    problem = results.problems[problem_id]
    formula, criterion, data = problem.published.formula, problem.criterion, problem.sample(0, 0.0).train
    assert formula and criterion
    tree = parse(formula, problem.names)
    measures = Measures(values_of(tree, data.inputs), data.target, data.weights)
    entries = [
        (problem.published.source, criterion.score(measures), measures.largest_error, len(tree), formula)
    ]
    entries += [
        (row.setting, run.criterion_value, run.largest_error, run.size, rounded(run.formula, problem))
        for row, run in results.best_by_method[problem_id].values()
    ]
    rows = [
        {
            "From": source,
            "Fitness": number(score, ".4f"),
            "Largest error": number(error, ".3f"),
            "Size": int(size),
        }
        for source, score, error, size, _ in entries
    ]
    notes = [f"{source}: {problem.target_name} = {text}" for source, *_, text in entries]
    notes.append(problem.published.note)
    title = f"{results.titles[problem_id]}: each method's best formula beside the published one"
    return Table.of(f"{problem.name}-published", title, rows, notes)
