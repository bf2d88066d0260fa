"""Before and after Hydra launches anything: dry runs, a sweep's plan and outcome, and its jobs' share of the cores."""

import shlex
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, read_write

from simfw.parameters import InputError
from simfw.runs.errors import EXPECTED, one_line, one_line_errors
from simfw.runs.experiment import Experiment
from simfw.runs.sweeps import files as sweep_files
from simfw.runs.sweeps.files import SweptKey
from simfw.runs.sweeps.supervision import how_to_resume, launcher_of, require_launcher, supervise

_JOBS_CHECKED_FIRST = 8
_JOBS_LISTED = 10


class Launches(Callback):
    """``resume`` leaves finished jobs as they are. ``turns`` is how many jobs may work at once, if not all."""

    def __init__(self, resume: bool = False, turns: int | None = None) -> None:
        self._resume = resume

    def on_run_start(self, config: DictConfig, **_: Any) -> None:
        with _or_exit():
            if launcher_of(config.hydra) != "BasicLauncher":
                raise InputError("launcher: it starts the jobs of a sweep, so add -m")
            if _is_dry(config):
                _rehearse([config])

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        with _or_exit():
            if not config.hydra.sweeper._target_.endswith("BasicSweeper"):
                raise InputError("hydra/sweeper: only the basic one is supported")
            keys, jobs = _expand(config)
            if any(key.name == "dry_run" for key in keys):
                raise InputError("dry_run: it cannot be swept")
            if _is_dry(config):
                _rehearse((_compose(config, job) for job in jobs), keys)
            require_launcher(launcher_of(config.hydra))
            _require_a_valid_job(config, jobs)
            folder = Path(config.hydra.sweep.dir).absolute()
            _tell_jobs(config, f"hydra.sweep.dir={quoted(folder)}")
            _share_cores(config, len(jobs))
            if not self._resume:
                sweep_files.write_plan(
                    folder,
                    keys,
                    sys.orig_argv[sys.orig_argv.index("simfw") + 1 :] if "simfw" in sys.orig_argv else sys.argv[1:],
                )
            supervise(folder, launcher_of(config.hydra), len(jobs))
            self._folder = folder
            print(f"{len(jobs)} job{'s' * (len(jobs) > 1)}, in {folder}", flush=True)

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        with _or_exit():
            folder = self._folder
            jobs = sweep_files.read_jobs(folder, sweep_files.read_plan(folder)["keys"])
            unfinished = [job for job in jobs if job.status != "finished"]
            print(f"{len(jobs) - len(unfinished)} of {len(jobs)} jobs finished.")
            for job in unfinished[:_JOBS_LISTED]:
                print(f"  {job.status}: {job}")
            if unfinished:
                raise InputError(f"{len(unfinished)} of {len(jobs)} jobs did not finish; {how_to_resume(folder)}")
            print(f"Plot them with: python -m simfw plot {shlex.quote(str(folder))} METRIC")


def quoted(path: Path) -> str:
    """As the value of an override."""
    return QuotedString(str(path).replace("${", r"\${"), Quote.single).with_quotes()


@contextmanager
def _or_exit() -> Iterator[None]:
    """Hydra turns a callback's exception into a warning, and carries on."""
    try:
        with one_line_errors():
            yield
    except Exception:
        sys.exit(traceback.format_exc())


def _is_dry(config: DictConfig) -> bool:
    if not isinstance(dry := config.get("dry_run", False), bool):
        raise InputError(f"dry_run: must be true or false, not {dry!r}")
    return dry


def _expand(config: DictConfig) -> tuple[list[SweptKey], list[tuple[str, ...]]]:
    """The swept keys, and each job's overrides as the sweeper will form them."""
    texts = [f"{key}={value}" for key, value in (config.hydra.sweeper.params or {}).items()]
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    parsed = parser.parse_overrides([*texts, *OmegaConf.to_container(config.hydra.overrides.task)])  # type: ignore[misc]
    keys, choices = [], []
    for element, override in {override.get_key_element(): override for override in parsed}.items():
        if not override.is_sweep_override():
            choices.append([f"{element}={override.get_value_element_as_str()}"])
            continue
        if not override.is_discrete_sweep():
            raise InputError(f"{element}: sweep over a list of values or a range(START,STOP,STEP)")
        labels = list(override.sweep_string_iterator())
        choices.append([f"{element}={label}" for label in labels])
        if not labels:
            raise InputError(f"{element}: its sweep has no values")
        values = {label: parser.parse_override(f"key={label}").value() for label in labels}
        is_numeric = all(isinstance(value, int | float) for value in values.values())
        shown = [value if is_numeric or isinstance(value, str) else label for label, value in values.items()]
        keys.append(SweptKey(element.lstrip("+~"), [f"{element}={label}" for label in values], shown))
    return keys, list(product(*choices))


def _compose(config: DictConfig, overrides: Sequence[str]) -> DictConfig:
    return GlobalHydra.instance().config_loader().load_sweep_config(config, list(overrides))


def _load(config: DictConfig) -> Experiment:
    HydraConfig.instance().set_config(config)
    return Experiment.load(config, config.hydra)


def _require_a_valid_job(config: DictConfig, jobs: list[tuple[str, ...]]) -> None:
    """A fault that the jobs share is refused before any is launched. One in a few of them fails only those."""
    errors = []
    for job in jobs[:: -(-len(jobs) // _JOBS_CHECKED_FIRST)]:
        composed = _compose(config, job)
        try:
            _load(composed)
            return
        except EXPECTED as error:
            errors.append(error)
    if len(jobs) == len(errors) or len(set(map(str, errors))) == 1:
        raise errors[0]


def _rehearse(configs: Any, keys: Sequence[SweptKey] | None = None) -> None:
    """Print the plan of each config, and exit."""
    dry, failures = None, 0
    swept = {override for key in keys or () for override in key.overrides}
    for number, config in enumerate(configs):
        if keys is not None:
            print(" ".join([f"\nJob {number}", *(o for o in config.hydra.overrides.task if o in swept)]), flush=True)
        try:
            experiment = _load(config)
            from simfw.runs.dry_run import DryRun  # slow to import

            experiment.rehearse(dry := dry or DryRun())
        except EXPECTED as error:
            if keys is None:
                raise
            failures += 1
            print(f"It would fail: {one_line(error)}")
    if dry is not None and dry.series > 1:
        print(f"\n{dry.summary()}")
    if failures:
        raise InputError(f"{failures} of the jobs would fail")
    sys.exit(0)


def _tell_jobs(config: DictConfig, override: str) -> None:
    """Each job composes its config anew, from the overrides."""
    with read_write(config.hydra.overrides.hydra):
        config.hydra.overrides.hydra.append(override)


def _share_cores(config: DictConfig, jobs: int) -> None:
    """Jobs that run side by side on this machine inherit their share of its cores."""
    from simfw.compute.allocation import given_cores, limit_threads

    cores, launcher = given_cores(), config.hydra.launcher
    only_wait = OmegaConf.select(config, "executor.kind", default="local") != "local"  # for workers elsewhere
    if launcher_of(config.hydra) == "JoblibLauncher":
        wanted = launcher.n_jobs if launcher.n_jobs > 0 else max(cores + 1 + launcher.n_jobs, 1)
        with read_write(launcher):
            launcher.n_jobs = min(wanted, jobs, wanted if only_wait else cores)
        limit_threads(max(cores // launcher.n_jobs, 1))
    elif launcher_of(config.hydra) == "LocalLauncher":
        share = min(launcher.cpus_per_task or max(cores // jobs, 1), cores)
        limit_threads(share)
        if not only_wait:
            _tell_jobs(config, f"hydra.callbacks.simfw.turns={cores // share}")
