"""What happens around Hydra's launchers: dry runs, a sweep's record, and sharing this machine among its jobs."""

import os
import re
import shlex
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from itertools import cycle, product
from pathlib import Path
from typing import Any, NamedTuple

from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, read_write

from simfw.parameters import InputError
from simfw.runs import record, sweep_files
from simfw.runs.errors import EXPECTED, one_line, one_line_errors
from simfw.runs.experiment import Experiment, resolved
from simfw.runs.sweep_files import SweptKey

_JOBS_CHECKED_FIRST = 8
_JOBS_LISTED = 10


class _Sweep(NamedTuple):
    folder: Path
    launcher: str
    earlier_jobs: set[str]  # in Slurm


_launched: list[_Sweep] = []


class Launches(Callback):
    """``resume`` leaves finished jobs as they are. ``turns`` is how many jobs may work at once, if not all."""

    def __init__(self, resume: bool = False, turns: int | None = None) -> None:
        self._resume = resume

    def on_run_start(self, config: DictConfig, **_: Any) -> None:
        with _or_exit():
            if _launcher(config.hydra) != "BasicLauncher":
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
            _launched.append(_Sweep(folder, _launcher(config.hydra), _slurm_jobs(folder)))
            print(f"{len(jobs)} job{'s' * (len(jobs) > 1)}, in {folder}", flush=True)

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        with _or_exit():
            folder = _launched[-1].folder
            jobs = sweep_files.read_jobs(folder, sweep_files.read_plan(folder)["keys"])
            unfinished = [job for job in jobs if job.status != "finished"]
            print(f"{len(jobs) - len(unfinished)} of {len(jobs)} jobs finished.")
            for job in unfinished[:_JOBS_LISTED]:
                print(f"  {job.status}: {job}")
            if unfinished:
                raise InputError(f"{len(unfinished)} of {len(jobs)} jobs did not finish; {_resuming(folder)}")
            print(f"Plot them with: python -m simfw plot {shlex.quote(str(folder))} METRIC")


@contextmanager
def supervised() -> Iterator[None]:
    """Ctrl-C stops a sweep's jobs, wherever they run, and a launcher's failure is one line."""
    try:
        yield
    except KeyboardInterrupt:
        if not _launched:
            raise
        _stop(_launched[-1])
        print(f"Stopped. Finished jobs and realizations are kept; {_resuming(_launched[-1].folder)}", file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        if not (_launched and type(error).__module__.startswith(("joblib", "submitit"))):
            if _launched and "srun" in str(error):
                raise InputError("launcher: submitit_slurm needs Slurm's commands, which this machine lacks") from error
            raise
        if "sbatch:" in str(error):
            raise InputError(f"launcher: {error}") from error
        others = " Others may still be running." * ("submitit" in type(error).__module__)
        raise ChildProcessError(
            f"a job was killed, perhaps for lack of time or memory; {_resuming(_launched[-1].folder)}{others}"
        ) from error


def run_sweep_job(config: DictConfig, hydra: Any) -> None:
    """A job that fails says why in the sweep's folder, and lets the others go on."""
    sweep, number, folder = Path(hydra.sweep.dir), hydra.job.num, Path(hydra.runtime.output_dir)
    overrides, options = list(hydra.overrides.task), hydra.callbacks.simfw
    swept = {override for key in sweep_files.read_plan(sweep)["keys"] for override in key.overrides}
    name = " ".join([f"Job {number}", *(override for override in overrides if override in swept)])
    try:
        if options.resume and _is_finished(sweep, number, resolved(config, hydra)):
            return
        sweep_files.write_job(sweep, number, overrides, folder, "missing", "it is still running, or was stopped")
        with ExitStack() as stack:
            if options.turns:
                stack.enter_context(_turn(sweep, options.turns))
            print(name, flush=True)
            if _launcher(hydra) == "JoblibLauncher":
                _end_with_the_launcher()
                log = stack.enter_context((sweep / "jobs" / f"{number}.log").open("w", 1, encoding="utf-8"))
                stack.enter_context(redirect_stdout(log))  # progress bars side by side would garble the terminal
            Experiment.load(config, hydra).run(folder)
        sweep_files.write_job(sweep, number, overrides, folder, "finished", "")
    except Exception as error:
        if not isinstance(error, EXPECTED):
            traceback.print_exc()
        reason = one_line(error) if isinstance(error, EXPECTED) else f"{type(error).__name__}: {one_line(error)}"
        print(f"{name} failed: {reason}", flush=True)
        with suppress(OSError):  # on a full disk it stays missing
            sweep_files.write_job(sweep, number, overrides, folder, "failed", reason)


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


def _launcher(hydra: Any) -> str:
    return str(hydra.launcher._target_).rpartition(".")[2]


def _resuming(folder: Path) -> str:
    return f"go on with: python -m simfw resume {shlex.quote(str(folder))}"


def _is_dry(config: DictConfig) -> bool:
    if not isinstance(dry := config.get("dry_run", False), bool):
        raise InputError(f"dry_run: must be true or false, not {dry!r}")
    return dry


def _expand(config: DictConfig) -> tuple[list[SweptKey], list[tuple[str, ...]]]:
    """The swept keys, and each job's overrides as the sweeper will form them."""
    texts = [f"{key}={value}" for key, value in (config.hydra.sweeper.params or {}).items()]
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    parsed = parser.parse_overrides([*texts, *OmegaConf.to_container(config.hydra.overrides.task)])  # type: ignore[misc, list-item]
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
    if _launcher(config.hydra) == "JoblibLauncher":
        wanted = launcher.n_jobs if launcher.n_jobs > 0 else max(cores + 1 + launcher.n_jobs, 1)
        with read_write(launcher):
            launcher.n_jobs = min(wanted, jobs, wanted if only_wait else cores)
        limit_threads(max(cores // launcher.n_jobs, 1))
    elif _launcher(config.hydra) == "LocalLauncher":
        share = min(launcher.cpus_per_task or max(cores // jobs, 1), cores)
        limit_threads(share)
        if not only_wait:
            _tell_jobs(config, f"hydra.callbacks.simfw.turns={cores // share}")


@contextmanager
def _turn(sweep: Path, count: int) -> Iterator[None]:
    """submitit's local launcher starts all jobs at once. Hold one of ``count`` locks, which a killed job lets go."""
    import fcntl

    for turn in cycle(range(count)):
        with (sweep / "jobs" / f".turn{turn}").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.2 / count)
                continue
            yield
            return


def _end_with_the_launcher() -> None:
    """joblib's workers would carry on after it was killed, beside those of the next attempt."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if not _launched and all(thread.name != "launcher" for thread in threading.enumerate()):
        threading.Thread(target=watch, args=(os.getppid(),), name="launcher", daemon=True).start()


def _is_finished(sweep: Path, number: int, values: dict[str, Any]) -> bool:
    """With these settings, and the same code and input files."""
    job = sweep_files.read_job(sweep, number)
    if job is None or job.status != "finished" or job.folder is None or not (job.folder / "results.zarr").exists():
        return False
    made = record.read_record(job.folder / "results.zarr")
    then: Any = OmegaConf.to_container(OmegaConf.create(made["config"]))
    where = {"executor": None, "store": None}
    return bool(then | where == values | where) and not record.changes_since(made)


def _slurm_jobs(sweep: Path) -> set[str]:
    """submitit names a folder after each."""
    return {match[1] for path in sweep.glob(".submitit/*") if (match := re.fullmatch(r"(\d+)(_\d+)?", path.name))}


def _stop(sweep: _Sweep) -> None:
    import psutil

    if sweep.launcher == "SlurmLauncher" and (jobs := _slurm_jobs(sweep.folder) - sweep.earlier_jobs):
        # submitit's jobs ignore the TERM that a plain scancel begins with.
        for options in (["--signal=KILL", "--full", "--state=RUNNING"], []):
            subprocess.run(["scancel", "--quiet", *options, *jobs], stderr=subprocess.DEVNULL)
    elif sweep.launcher == "LocalLauncher":
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()
