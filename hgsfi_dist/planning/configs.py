"""Finds a suite's or a sweep's YAML file and has Hydra compose it. Only YAML text ever enters OmegaConf."""

import warnings
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from hgsfi_dist.errors import InputError
from hgsfi_dist.planning.options import as_path, unknown

# A wheel carries conf/ inside the package; a clone has it beside the package.
_PACKAGE = Path(__file__).resolve().parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

_FAULTS = (HydraException, OmegaConfBaseException, YAMLError, OSError, ValueError, RecursionError)


def built_in(group: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((CONF / group).glob("*.yaml"))}


def suite_description(path: Path) -> str:
    return str(OmegaConf.select(OmegaConf.load(path), "description"))


def find_file(group: str, name: str, config_dir: Path | None) -> Path:
    """A file of the user's comes before a built-in one of the same name, unlike in Hydra's own search."""
    path = as_path(name)
    if path.suffix in (".yaml", ".yml"):
        if not path.is_file():
            raise InputError(f"there is no {group} file {name}")
        return path
    known = built_in(group)
    if config_dir:
        if not config_dir.is_dir():
            raise InputError(f"there is no folder {config_dir}")
        known |= {path.stem: path for path in [*config_dir.glob("*.yaml"), *config_dir.glob(f"{group}/*.yaml")]}
    if name not in known:
        raise unknown(group, name, known, f"give a path that ends in .yaml, or one of {', '.join(known)}")
    return known[name]


def read_suite(path: Path) -> dict[str, Any]:
    return _composed("suite", path, package="suite", wanted="suite")


def read_sweep(path: Path) -> dict[str, str]:
    """Each key's values, in Hydra's sweep syntax."""
    params = _composed("sweep", path, package="_global_", wanted="hydra.sweeper.params")
    return {key.lstrip("+"): str(values) for key, values in params.items()}


def _composed(group: str, path: Path, package: str, wanted: str) -> dict[str, Any]:
    try:
        config = _compose(group, path, package)
        node = OmegaConf.select(config, wanted)
        content: Any = OmegaConf.to_container(node, resolve=True) if node else None
    except _FAULTS as error:
        cause = str(error).partition("\n\n")[0].replace(f"'{group}/_chosen'", "defaults")
        hint = '; put a name such as "4.10" in quotes' if "in defaults : float" in cause else ""
        raise InputError(f"{path}: {' '.join(cause.split())}{hint}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no {wanted}; docs/papers.md shows the format")
    return content


def _compose(group: str, path: Path, package: str) -> DictConfig:
    """The file's `defaults` are looked for in its own config folder first, and then in ours."""
    # Both go by way of the store, since Hydra's grammar cannot take every file name.
    store, chosen = ConfigStore.instance(), OmegaConf.load(path)
    store.store("_chosen", chosen, group, package)
    primary = OmegaConf.merge(OmegaConf.load(CONF / "config.yaml"), {"hydra": {"searchpath": [f"file://{CONF}"]}})
    store.store("_primary", primary)
    folder = path.resolve().parent if "defaults" in chosen else CONF
    root = folder.parent if folder.name == group else folder
    with initialize_config_dir(str(root), version_base=None), warnings.catch_warnings(action="ignore"):
        return compose("_primary", [f"{group}=_chosen"], return_hydra_config=True)
