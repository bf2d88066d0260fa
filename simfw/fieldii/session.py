"""Starting, stopping and setting up."""

from importlib.metadata import version

from numpy.typing import ArrayLike

from simfw.fieldii.arguments import named_errors, number
from simfw.fieldii.state import SESSION, Settings
from simfw.parameters import InputError

_FORMS = {"use_rectangles": "rect", "use_triangles": "tri", "use_lines": "lin"}
_OPTIONS = [*(name for name in Settings.model_fields if name != "form"), *_FORMS]


def field_init(suppress: int = 0) -> None:
    """Start afresh, with the default settings and no apertures. There is no start-up screen to ``suppress``."""
    SESSION.reset()


def field_end() -> None:
    """Free all apertures, and return to the default settings."""
    SESSION.reset()


@named_errors
def set_field(option_name: str, value: ArrayLike) -> None:
    """Set one of Field II's options, or ``tolerance_db``. Names ignore case."""
    name = str(option_name).lower()
    name = "show_times" if name == "show_time" else name  # Field II's guide has both
    if name not in _OPTIONS:
        raise InputError(f"{option_name!r} is none of {', '.join(_OPTIONS)}")
    change: dict[str, object] = {name: number(value, name)}
    if name in _FORMS:
        switched_off = "rect" if SESSION.settings.form == _FORMS[name] else SESSION.settings.form
        change = {"form": _FORMS[name] if change[name] else switched_off}
    SESSION.settings = Settings.model_validate(SESSION.settings.model_dump() | change)


def set_sampling(fs: float) -> None:
    """The same as ``set_field("fs", fs)``."""
    set_field("fs", fs)


def field_debug(state: int) -> None:
    """The same as ``set_field("debug", state)``: each calculation then prints what it did."""
    set_field("debug", state)


def field_info() -> None:
    """Print the settings and the number of apertures."""
    field_logo()
    for name, value in SESSION.settings:
        print(f"  {name}: {value}")
    print(f"  apertures: {len(SESSION.apertures)}")


def field_logo() -> None:
    """Print the name and the version."""
    print(f"simfw {version('simfw')}, with the interface of Field II")


def field_guide() -> None:
    """Print where the documentation is."""
    print("See docs/field-ii.md in simfw's source, and help() on each function.")


@named_errors
def xdc_free(th: int) -> None:
    """Delete an aperture."""
    SESSION[th]
    del SESSION.apertures[th]
