"""report.html: one file with no script, that loads nothing."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from latex2mathml.converter import convert
from markupsafe import Markup

from hgsfi_dist.analysis.figures.figure import Figure
from hgsfi_dist.analysis.figures.one_run import column_names
from hgsfi_dist.analysis.figures.rates import overview_figures
from hgsfi_dist.analysis.numbers import number
from hgsfi_dist.analysis.page.sections import Sections
from hgsfi_dist.analysis.statistics.results import Results
from hgsfi_dist.analysis.tables.overview import main_tables
from hgsfi_dist.analysis.tables.rate_cells import count_notes
from hgsfi_dist.analysis.tables.table import MAX_SHOWN_ROWS, groups_of
from hgsfi_dist.data.problems import Problem
from hgsfi_dist.expression.export import to_latex
from hgsfi_dist.expression.parsing import parse
from hgsfi_dist.text import counted, printable

# Bytes after which the page adds no more figures, and no more problems. They keep it under 10 MB.
FIGURE_BYTES, PROBLEM_BYTES = 7_000_000, 7_800_000
# A longer formula is easier to read as text.
_MAX_TYPESET_NODES = 70


def write_report(results: Results, path: Path) -> None:
    write_page(Sections(results), path)


def write_page(sections: Sections, path: Path) -> None:
    path.write_text(_Page(sections).render(), encoding="utf-8", errors="replace")


def is_report(path: Path) -> bool:
    """Whether the file is such a page, and so can be made again."""
    with path.open("rb") as file:
        return b'<meta name="generator" content="hgsfi-dist">' in file.read(200)


class _Page:
    def __init__(self, sections: Sections) -> None:
        self.sections, self.results = sections, sections.results
        self.bytes_used = 0
        self.figures_left_out = False
        self.templates = Environment(
            loader=PackageLoader(__package__),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.templates.filters |= {"number": number, "printable": printable, "shell": shlex.join}
        self.templates.filters["folder_name"] = lambda path: path.resolve().name
        self.templates.tests["known"] = pd.notna
        self.templates.globals |= {
            "typeset": _typeset,
            "groups_of": groups_of,
            "counted": counted,
            "most": MAX_SHOWN_ROWS,
        }

    def render(self) -> str:
        overview = list(self._drawn(overview_figures(self.results)))
        self.bytes_used = sum(len(svg) for _, svg in overview)
        problems = list(self._problems())
        return self.templates.get_template("report.html").render(
            results=self.results,
            counts=count_notes(self.results.rows),
            tables=list(main_tables(self.results)),
            overview=overview,
            sections=self.sections,
            problems=problems,
            figures_left_out=self.figures_left_out,
        )

    def _problems(self) -> Iterator[tuple[str, Markup]]:
        for problem_id, problem in self.results.problems.items():
            if self.bytes_used > PROBLEM_BYTES:
                return
            title, before = self.results.titles[problem_id], self.bytes_used
            section = self.templates.get_template("problem.html").render(
                problem=problem,
                aliases=[pair for pair in zip(problem.names, column_names(problem), strict=True) if pair[0] != pair[1]],
                bests=self.sections.bests[problem_id],
                front=self.sections.front(problem_id),
                figures=list(self._drawn(self.sections.problem_figures(problem_id))),
                comparisons=self.sections.comparisons_by_problem[title] if len(self.results.problems) > 1 else [],
            )
            self.bytes_used = before + len(section.encode())
            yield title, Markup(section)

    def _drawn(self, figures: Iterable[Figure]) -> Iterator[tuple[str, Markup]]:
        for figure in figures:
            svg = "" if self.figures_left_out else figure.to_svg()
            self.figures_left_out |= self.bytes_used + len(svg) > FIGURE_BYTES
            if self.figures_left_out:
                return
            self.bytes_used += len(svg)
            yield figure.title, Markup(svg)


def _typeset(formula: str, problem: Problem) -> Markup:
    """MathML, which browsers lay out by themselves."""
    tree = parse(formula, problem.names)
    if len(tree) > _MAX_TYPESET_NODES:
        return Markup("<code>%s</code>") % formula
    # Aliases hold only letters, digits and underscores, so no name can reach the converter as markup.
    mathml = convert(rf"\displaystyle {to_latex(tree, problem.names)}")
    # A minus after an opening bracket is a sign, and takes no space.
    return Markup(mathml.replace("&#x00028;</mo><mo>&#x02212;", '&#x00028;</mo><mo form="prefix">&#x02212;'))
