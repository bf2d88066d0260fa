"""Write api.md and configs.md from the code and the configs. A test keeps them current."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import BaseModel

import simfw
import simfw.study

DOCS = Path(__file__).parent
CONF = DOCS.parent / "conf"
NOTE = "<!-- Written by write_reference.py. -->"
TOPICS = {
    "acquisition": "Probes, pulses, sequences and media",
    "phantoms": "Phantoms",
    "acoustics": "Simulation",
    "imaging": "Imaging",
    "metrics": "Metrics",
    "formats": "Files",
    "runs": "Experiments",
    "": "Others",
}


def call_of(name: str, thing: Any) -> str:
    """Without annotations, and with a name for a default that is an object."""

    def default(value: Any) -> str:
        return "=…" if isinstance(value, BaseModel) else f"={value:g}" if isinstance(value, float) else f"={value!r}"

    if isinstance(thing, type) and issubclass(thing, BaseModel):
        fields = thing.model_fields.items()
        parts = [
            key + ("" if field.is_required() else default(field.default)) for key, field in fields if key != "kind"
        ]
        return f"{name}({', '.join(['*', *parts] if parts else [])})"
    if isinstance(thing, type) and issubclass(thing, Exception):
        return name
    parts = []
    for parameter in inspect.signature(thing).parameters.values():
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        if parameter.kind == parameter.KEYWORD_ONLY and not any(part.startswith("*") for part in parts):
            parts.append("*")
        parts.append(
            stars + parameter.name + ("" if parameter.default is parameter.empty else default(parameter.default))
        )
    return f"{name}({', '.join(parts)})"


def entry(name: str, thing: Any) -> str:
    text = " ".join(inspect.cleandoc(thing.__doc__).replace("``", "`").split())
    return f"- **`{call_of(name, thing)}`**  \n  {text}"


def members(module: ModuleType) -> dict[str, Any]:
    own = [name for name, thing in vars(module).items() if getattr(thing, "__module__", "") == module.__name__]
    names = getattr(module, "__all__", [name for name in own if not name.startswith("_")])
    return {name: thing for name in names if not isinstance(thing := getattr(module, name), ModuleType)}


def api() -> Iterator[str]:
    yield f"# API reference\n\n{NOTE}"
    yield "SI units and radians throughout. Bad input raises a `ValueError` that names the cause."
    public = members(simfw)
    for package, title in TOPICS.items():
        names = [name for name, thing in public.items() if thing.__module__.startswith(f"simfw.{package}")]
        yield f"## {title}"
        yield "\n".join(entry(name, public.pop(name)) for name in names)
    for module in (simfw.theory, simfw.texture, simfw.study):
        yield f"## `{module.__name__}`"
        yield "\n".join(entry(name, thing) for name, thing in members(module).items())
    yield "## `simfw.fieldii`\n\n[Porting from Field II](field-ii.md) lists the differences."
    yield "\n".join(f"- `{call_of(name, thing)}`" for name, thing in members(simfw.fieldii).items())


def configs() -> Iterator[str]:
    yield (
        f"# Configs\n\n{NOTE}\n\n`GROUP=OPTION` chooses a file, and `KEY=VALUE` sets a key. `???` must be given. "
        "An array-valued key, such as `sequence.delays` or `probe.mask`, takes a list or the path of a `.npy` file."
    )
    yield (
        "## Groups\n\nThe keys within a group are the fields of its class in the [API reference](api.md); add one that "
        "the file lacks with `+`. `method` and `synthesis` take lists. `probe@receive=` is a separate receiving "
        "aperture. Pulses take their frequency and bandwidth from `probe.carrier`."
    )
    rows = ["| Group | Options |", "|---|---|"]
    for group in sorted(CONF.glob("[!_]*/")):
        links = (f"[{file.stem}](../conf/{group.name}/{file.name})" for file in sorted(group.glob("*.yaml")))
        rows += [f"| `{group.name}` | {', '.join(links)} |"] if group.is_dir() else []
    yield "\n".join(rows)
    shared = [file for file in sorted(CONF.glob("*.yaml")) if file.stem != "config"]
    for title, files in (("Shared settings", shared), ("Experiments", sorted(CONF.glob("experiment/*.yaml")))):
        yield f"## {title}"
        for file in files:
            text = re.sub(r"^(# @package.*|module:.*|  - _self_)\n", "", file.read_text(encoding="utf-8"), flags=re.M)
            yield f"### `{file.stem}`\n\n```yaml\n{text}```"


PAGES = {"api.md": api, "configs.md": configs}

if __name__ == "__main__":
    for page, parts in PAGES.items():
        (DOCS / page).write_text("\n\n".join(parts()) + "\n", encoding="utf-8")
