"""From a composed config to a running experiment."""

import importlib
import os
import sys
import tempfile
from contextlib import suppress
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from omegaconf import DictConfig, OmegaConf
from pydantic import ValidationError

from simfw.parameters import InputError, describe

if TYPE_CHECKING:
    from simfw.runs.dry_run import DryRun

_FILES = {"Settings": "settings", "run": "experiment"}


class Experiment(NamedTuple):
    """A module, with settings that it has accepted."""

    module: ModuleType
    settings: Any
    values: dict[str, Any]  # the resolved config
    config_folder: Path | None  # the user's own

    @classmethod
    def load(cls, config: DictConfig, hydra: Any) -> "Experiment":
        """``hydra`` is the part of the config that Hydra keeps for itself."""
        values = resolved(config, hydra)
        folders = [Path(source.path) for source in hydra.runtime.config_sources if source.schema == "file"]
        _require_own_names(folders, dict(hydra.runtime.choices))
        if values["module"] is None:
            groups = [files("simfw_conf") / "experiment", *(folder / "experiment" for folder in folders)]
            names = {file.name for group in groups if group.is_dir() for file in group.iterdir()}
            options = sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml"))
            raise InputError(f"experiment: choose one with experiment=NAME, from {', '.join(options)}")
        module = _import(str(values["module"]).removesuffix(".py"), folders)
        given = {key: value for key, value in values.items() if key != "module"}
        try:
            return cls(module, _part(module, "Settings").model_validate(given), values, next(iter(folders), None))
        except ValidationError as error:
            raise InputError(describe(error, given)) from error

    def run(self, path: Path) -> None:
        # These are slow to import, so not before the settings are known to be good.
        from simfw.compute.threads import cores, use_cores
        from simfw.runs import record
        from simfw.runs.current import Run, running
        from simfw.runs.folder import RunFolder

        config, experiment = OmegaConf.to_yaml(self.values), _part(self.module, "run")
        origin = {
            "seed": self.values.get("seed"),
            "inputs": record.inputs(self.values),
            "working_folder": os.getcwd(),  # noqa: PTH109
            "config_folder": self.config_folder and str(self.config_folder),
        }
        with running(Run(path, config)) as run, use_cores(cores()):
            experiment(self.settings, RunFolder(path, config, {k: v for k, v in origin.items() if v is not None}))
        for journal in run.journals:
            journal.discard()

    def rehearse(self, dry: "DryRun") -> None:
        """Go through ``run`` with a plan in place of each series of realizations, and stop where it would save."""
        from simfw.runs import console
        from simfw.runs.current import Run, running
        from simfw.runs.dry_run import Rehearsed, UnsavedFolder
        from simfw.runs.ensemble import Ensemble

        if not isinstance(self.settings, Ensemble):
            console.say("The settings are valid. This experiment is one task, with no store and no estimate.")
            dry.tasks += 1
            return
        config = OmegaConf.to_yaml(self.values)
        with tempfile.TemporaryDirectory() as path, running(Run(Path(path), config, dry)), suppress(Rehearsed):
            _part(self.module, "run")(self.settings, UnsavedFolder(Path(path), config))


def resolved(config: DictConfig, hydra: Any) -> dict[str, Any]:
    """What a result records. Without a ``module``, an experiment's code has the name of its config."""
    settings = OmegaConf.masked_copy(config, [str(key) for key in config if key not in ("hydra", "dry_run")])
    values: Any = OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)
    values["module"] = values.get("module") or hydra.runtime.choices.get("experiment")
    return dict(values)


def _require_own_names(folders: list[Path], choices: dict[str, Any]) -> None:
    """Hydra prefers simfw's config to the user's of the same name, without a word."""
    for folder in folders:
        for group, choice in choices.items():
            name = f"{group.partition('@')[0]}/{choice}.yaml"
            own, ours = folder / name, files("simfw_conf") / name
            if own.is_file() and ours.is_file() and own.read_bytes() != ours.read_bytes():
                raise InputError(f"{own}: simfw has a config of that name, which would be used instead; rename yours")


def _import(name: str, folders: list[Path]) -> ModuleType:
    places = [place for folder in folders for place in (folder / "experiment", folder)]
    sys.path += [str(place) for place in places if str(place) not in sys.path]  # last, so that they hide nothing
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        spec = None
    if spec is None or spec.origin is None:
        beside = f", and no file {places[0] / name}.py" if places else ""
        raise InputError(f"module: there is no module {name}{beside}")
    own = next((file for place in places if (file := place / f"{name}.py").is_file()), None)
    if own is not None and own.resolve() != Path(spec.origin).resolve():
        raise InputError(f"module: Python would import {spec.origin} in place of {own}; rename yours")
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise InputError(f"module: {name}: {error}") from error
    is_divided = spec.submodule_search_locations and all(find_spec(f"{name}.{file}") for file in _FILES.values())
    if not is_divided and not (hasattr(getattr(module, "Settings", None), "model_validate") and hasattr(module, "run")):
        raise InputError(f"module: {spec.origin} needs a pydantic class Settings and a function run(settings, folder)")
    return module


def _part(module: ModuleType, name: str) -> Any:
    """A package may keep the two in files of their own, so that bad settings are refused before the slow imports."""
    return getattr(
        module if hasattr(module, name) else importlib.import_module(f"{module.__name__}.{_FILES[name]}"), name
    )
