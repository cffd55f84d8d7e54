"""What the adapters to other projects' searches share."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from importlib import metadata

from hgsfi_dist.errors import InputError
from hgsfi_dist.expression.primitives import BY_NAME
from hgsfi_dist.methods.protocol import Method
from hgsfi_dist.methods.registry import DEFAULT_METHOD, find_method
from hgsfi_dist.settings import Budget, Settings, setting


def primitives_setting(available: Collection[str]) -> tuple[str, ...]:
    """The `primitives` setting of a peer: by default, those of the default method that it has."""
    choices = tuple(name for name in BY_NAME if name in available)
    ours = find_method(DEFAULT_METHOD).settings.specs()["primitives"].default
    default = tuple(name for name in ours if name in available)
    return setting(default, "primitives", "The functions that formulas may use", choices=choices)


@dataclass(frozen=True)
class PeerSettings(Settings):
    primitives: tuple[str, ...] = primitives_setting(BY_NAME)
    population: int = setting(1000, "ga.population", "Models in each generation", 2, 100_000)
    max_generations: int | None = setting(
        None, "ga.generations", "Generations after the initial one; null runs until the budget ends", 0, 1e9
    )

    def generation_limit(self, budget: Budget, without_budget: int) -> int | None:
        unlimited = self.max_generations is None and budget == Budget()
        return without_budget if unlimited else self.max_generations


def installed_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def peer_method(name: str, package: str, settings: type[PeerSettings]) -> Method:
    """The extra has the method's name. Another release of the package may search differently."""
    version = f"2+{installed_version(package)}"
    return Method(name, version, settings, f"hgsfi_dist.methods.{name}.search", check=partial(_check, name, package))


def _check(name: str, package: str, settings: PeerSettings, names: tuple[str, ...]) -> None:
    if not installed_version(package):
        raise InputError(f"method {name} needs the package {package}: install hgsfi-dist[{name}]")
