"""Our best formulas beside a published one."""

from collections.abc import Iterator

from hgsfi_dist.analysis.numbers import number
from hgsfi_dist.analysis.statistics.results import Results
from hgsfi_dist.analysis.tables.table import Table
from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.data.measures import Measures
from hgsfi_dist.data.problems import Criterion
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.expression.printing import spell
from hgsfi_dist.expression.values import values_of


def published_formula_tables(results: Results) -> Iterator[Table]:
    for problem_id, problem in results.problems.items():
        published, criterion = problem.published, problem.criterion
        if not (published.formula and criterion):
            continue
        data = problem.sample(0).train
        formulas = {published.source or "published": published.formula} | {
            row.setting: _shortest(run.formula, data, criterion)
            for row, run in results.best_by_method[problem_id].values()
        }
        rows = [{"From": source, **_scores(formula, data, criterion)} for source, formula in formulas.items()]
        notes = [f"{source}: {problem.target_name} = {formula}" for source, formula in formulas.items()]
        title = f"{results.titles[problem_id]}: each method's best formula beside the published one"
        yield Table.of(f"{problem.name}-published", title, rows, [*notes, published.note])


def _scores(formula: str, data: Dataset, criterion: Criterion) -> dict[str, str]:
    tree = parse(formula, data.names)
    measures = Measures(values_of(tree, data.inputs), data.target, data.weights)
    return {
        "Fitness": number(criterion.score(measures), ".4f"),
        "Largest error": number(measures.largest_error, ".3f"),
        "Size": str(len(tree)),
    }


def _shortest(formula: str, data: Dataset, criterion: Criterion) -> str:
    """The formula rounded as far as it can be while it earns the scores that are printed with it."""
    tree, exact = parse(formula, data.names), _scores(formula, data, criterion)
    roundings = (spell(tree, data.names, digits) for digits in range(4, 17))
    return next((text for text in roundings if _scores(text, data, criterion) == exact), formula)
