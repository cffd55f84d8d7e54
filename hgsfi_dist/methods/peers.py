"""What the adapters to other projects' searches share."""

from collections.abc import Collection
from dataclasses import dataclass
from importlib import metadata

from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.frontier.settings import FrontierSettings
from hgsfi_dist.methods.settings import Budget, Settings, setting


@dataclass(frozen=True)
class PeerSettings(Settings):
    population: int = setting(1000, "ga.population", "Models in each generation", 2, 100_000)
    max_generations: int | None = setting(
        None, "ga.generations", "Generations after the initial one; null runs until the budget ends", 0, 1e9
    )

    def generation_limit(self, budget: Budget, without_budget: int) -> int | None:
        unlimited = self.max_generations is None and budget == Budget()
        return without_budget if unlimited else self.max_generations


def primitives_setting(available: Collection[str]) -> tuple[str, ...]:
    """The `primitives` setting of a peer: by default, those of `frontier` that it has."""
    default = tuple(name for name in FrontierSettings().primitives if name in available)
    return setting(default, "primitives", "The functions that formulas may use", choices=tuple(available))


def installed_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def check_peer(extra: str, package: str, primitives: tuple[str, ...]) -> None:
    if not installed_version(package):
        raise InputError(f"method {extra} needs the package {package}: install the extra hgsfi-dist[{extra}]")
    if not primitives:
        raise InputError(f"method {extra} needs at least one of its primitives")
