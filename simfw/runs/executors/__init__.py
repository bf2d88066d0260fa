"""Where the realizations of one run are computed."""

from typing import Annotated

from pydantic import Field

from simfw.runs.executors.dask import DaskExecutor
from simfw.runs.executors.local import LocalExecutor
from simfw.runs.executors.slurm import SlurmExecutor

AnyExecutor = Annotated[LocalExecutor | DaskExecutor | SlurmExecutor, Field(discriminator="kind")]
