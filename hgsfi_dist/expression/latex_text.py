"""Users' text in LaTeX, so that it stays text and pdfLaTeX can set it."""

import re
import unicodedata

_TEXT_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[*"}  # at the start of a row, these would be options of \\
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"±": r"$\pm$", "²": r"$^2$", "†": r"$\dagger$"}
)
_MATH_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{} "}
    | {"\\": r"{\backslash}", "^": r"{\wedge}", "~": r"{\sim}", "'": r"{\prime}", "°": r"{^{\circ}}"}
)
GREEK = re.compile(
    "alpha|beta|[Gg]amma|[Dd]elta|epsilon|zeta|eta|[Tt]heta|iota|kappa|[Ll]ambda|mu|nu|[Xx]i|rho|[Ss]igma|tau"
    "|[Pp]hi|chi|[Pp]si|[Oo]mega"
)
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")


def as_text(text: str) -> str:
    return _BEYOND_ASCII.sub(lambda mark: _spelled(mark[0], "${}$", "{}"), text.translate(_TEXT_ESCAPES))


def as_maths(text: str) -> str:
    """An accented letter exists only in text mode."""
    return _BEYOND_ASCII.sub(lambda mark: _spelled(mark[0], "{{{}}}", r"\textit{{{}}}"), text.translate(_MATH_ESCAPES))


def _spelled(mark: str, if_greek: str, otherwise: str) -> str:
    *kind, letter = unicodedata.name(unicodedata.normalize("NFKC", mark)[0], "?").replace("LAMDA", "LAMBDA").split()
    name = letter.title() if "CAPITAL" in kind else letter.lower()
    is_greek = "GREEK" in kind and (GREEK.fullmatch(name) or name.lower() in ("pi", "upsilon"))
    return if_greek.format(f"\\{name}") if is_greek else otherwise.format(mark)
