"""Hydra's config files, read as people save them. What YAML would take for something else is refused."""

import io
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.core_plugins import file_config_source, importlib_resources_config_source
from hydra._internal.sources_registry import SourcesRegistry
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from simfw.parameters import InputError, about

_PACKAGE = re.compile(r"#+\s*@\s*package\b[\s:]*(\S*)", re.IGNORECASE)
_WORTH_A_LOOK = re.compile(r"\d,\d|(?<![\w.])0\d")
_DECIMAL_COMMA = re.compile(r"[-+]?\d[\d.]*,\d[\d,.]*([eE][-+]?\d+)?")
_LEADING_ZERO = re.compile(r"[-+]?0\d+([eE][-+]?\d+)?")


# Hydra registers its sources again in each job of a sweep, and lets another class stand only under the same name.
class FileConfigSource(file_config_source.FileConfigSource):
    def load_config(self, config_path: str) -> ConfigResult:
        name = self._normalize_file_name(config_path)
        return _load(self, name, Path(self.path, name))


class ImportlibResourcesConfigSource(importlib_resources_config_source.ImportlibResourcesConfigSource):
    def load_config(self, config_path: str) -> ConfigResult:
        name = self._normalize_file_name(config_path)
        return _load(self, name, files(self.path).joinpath(name))


def install() -> None:
    SourcesRegistry.instance().types.update(file=FileConfigSource, pkg=ImportlibResourcesConfigSource)


def _load(source: ConfigSource, name: str, file: Any) -> ConfigResult:
    with about(file):
        config, package = read_config(file.read_bytes(), is_experiment=name.startswith("experiment/"))
    return ConfigResult(source.provider, source.full_path(), OmegaConf.create(config), {"package": package})


@cache  # Hydra loads each file twice for a run, and again for each job of a sweep
def read_config(content: bytes, is_experiment: bool) -> tuple[dict[Any, Any], str | None]:
    """The settings, and the package that the header names."""
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise InputError("it is not UTF-8 text; save it as UTF-8")
    lines = text.split("\n")
    try:
        config = OmegaConf.to_container(OmegaConf.load(io.StringIO(text)))
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_error(error, lines)) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"line {line} holds the control character {error.character:#04x}") from error
    except (OmegaConfBaseException, OSError, ValueError) as error:
        raise InputError(str(error).partition("\n")[0]) from error
    if not text.isascii() or _WORTH_A_LOOK.search(text):
        for node, problem in _misreadings(yaml.compose(text, yaml.SafeLoader), set()):
            raise InputError(f"line {node.start_mark.line + 1}: {problem}")
    if not isinstance(config, dict):
        raise InputError("it must hold lines of KEY: VALUE, not a list")
    defaults = config.get("defaults", [])
    if not isinstance(defaults, list) or not all(map(_is_a_default, defaults)):
        raise InputError("defaults must be a list, with one NAME or GROUP: OPTION after each dash")

    # Hydra itself overlooks a header that follows another comment.
    top = takewhile(lambda line: line[:1] in ("", "#") or line == "---", map(str.strip, lines))
    package = next((header[1] for line in top if (header := _PACKAGE.match(line))), None)
    if is_experiment and package not in (None, "_global_"):
        raise InputError(f"an experiment's header must be '# @package _global_', not '# @package {package}'")
    return config, "_global_" if is_experiment else package or None


def _is_a_default(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return isinstance(entry, str)
    if len(entry) != 1:
        return False
    ((group, option),) = entry.items()
    options = option if isinstance(option, list) else [option or ""]
    return all(isinstance(name, str) for name in (group, *options))


def _syntax_error(error: yaml.MarkedYAMLError, lines: list[str]) -> str:
    numbers = [min(mark.line, len(lines) - 1) for mark in (error.problem_mark, error.context_mark) if mark] or [0]
    for number in numbers:
        for character, name in (("\t", "a tab"), ("\xa0", "a no-break space")):
            if character in lines[number].partition("#")[0]:
                return f"line {number + 1} has {name}; YAML needs plain spaces"
    return f"line {numbers[0] + 1}: {error.problem}"


def _misreadings(node: Any, seen: set[int]) -> Iterator[tuple[yaml.Node, str]]:
    if node is None or id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, yaml.ScalarNode):
        if "\ufffd" in node.value:
            yield node, "it is not UTF-8 text; save the file as UTF-8"
        elif node.style is not None:  # in quotes, so meant as it stands
            return
        elif _DECIMAL_COMMA.fullmatch(node.value):
            yield node, f"{node.value} has a comma; write decimals with a point, and a list as [a, b]"
        elif _LEADING_ZERO.fullmatch(node.value):
            yield node, f"{node.value} starts with a zero; drop it, write decimals with a point, or quote a text"
        elif odd := re.search("[\xa0\u200b\ufeff]|^[−–“”‘’]", node.value):
            yield node, f"{node.value!r} holds {odd[0]!a}, where YAML needs a plain space, minus or quote"
        return
    is_list = isinstance(node, yaml.SequenceNode)
    children = node.value if is_list else [part for pair in node.value for part in pair]
    if node.flow_style:
        # [1,5] is two numbers. Beside a comma with a space, as in [1,5, 2], it was meant as one, and so in {x: 1,5}.
        scalars = [pair for pair in pairwise(children) if all(isinstance(part, yaml.ScalarNode) for part in pair)]
        gaps = [after.start_mark.index - before.end_mark.index for before, after in scalars]
        is_mixed = not is_list or max(gaps, default=0) > 1 or any(";" in a.value + b.value for a, b in scalars)
        for (before, after), gap in zip(scalars, gaps, strict=True):
            joined = f"{before.value},{after.value}"
            if is_mixed and gap == 1 and re.search(r"(^|[\s;])[-+]?\d+,\d+([eE][-+]?\d+)?($|;)", joined):
                yield before, f"{joined} may be one number or two; write a decimal point, or a space after the comma"
    for child in children:
        yield from _misreadings(child, seen)
