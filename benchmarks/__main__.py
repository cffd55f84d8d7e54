"""`python -m benchmarks [NAME ...]` measures the named benchmarks, or all, and prints Markdown tables."""

import pkgutil
import sys
from importlib import import_module

import benchmarks


def main(names: list[str]) -> None:
    for name in names or [found.name for found in pkgutil.iter_modules(benchmarks.__path__)]:
        module = import_module(f"benchmarks.{name}")
        if hasattr(module, "measure"):
            print(f"\n### {name}\n\n| Work | Measured | Target |\n|---|---|---|", flush=True)
            for figure in module.measure():
                print(f"| {' | '.join(figure)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
