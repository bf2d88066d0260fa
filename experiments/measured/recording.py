"""Where the recording comes from."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import urlsplit

from pydantic import Field

import simfw
from simfw.acquisition.sequences import Sequence
from simfw.formats.trace_layouts import Layout
from simfw.parameters import Frequency, Name, Parameters
from simfw.runs import console

if TYPE_CHECKING:
    import xarray as xr


class Source(Parameters):
    """A ``path`` or else a ``url``, which is fetched once into the user's cache."""

    path: Name | None = None
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")] | None = None

    def file(self) -> Path:
        if self.path is not None:
            if self.sha256 is not None:
                raise simfw.InputError("recording.sha256: it checks a download, and recording.path replaces that")
            return Path(self.path).expanduser()
        if self.url is None:
            raise simfw.InputError("recording.path: give the file, or recording.url")
        import pooch  # slow to import

        pooch.get_logger().setLevel("WARNING")
        download = pooch.HTTPDownloader()

        def announced(url: str, *arguments: object) -> None:
            console.say(f"Fetching {urlsplit(url).path.rpartition('/')[2]} into {pooch.os_cache('simfw')}")
            download(url, *arguments)

        try:
            return Path(pooch.retrieve(self.url, self.sha256, path=pooch.os_cache("simfw"), downloader=announced))
        except (OSError, ValueError) as error:
            raise simfw.InputError(f"recording.url: {error}; with a copy at hand, give recording.path") from error


class UffFile(Source):
    kind: Literal["uff"] = "uff"
    location: str | None = None
    center_frequency: Frequency | None = None

    def open(self, file: Path, sequence: Sequence | None) -> "xr.DataArray":
        data = simfw.read_uff(file, self.location, center_frequency=self.center_frequency)
        if "time" not in data.dims:
            raise simfw.InputError(f"{file}: this is an image, not channel data; use experiment=image_quality")
        return data


class ArrayFile(Source, Layout):
    kind: Literal["array"] = "array"

    def open(self, file: Path, sequence: Sequence | None) -> "xr.DataArray":
        from simfw.formats.recordings import read_laid_out  # slow to import

        assert sequence is not None
        return read_laid_out(self, file, sequence)


Recording = Annotated[UffFile | ArrayFile, Field(discriminator="kind")]
