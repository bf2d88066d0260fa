"""Common probes. Their figures, and where those come from, are in conf/probe."""

from importlib.resources import files

import yaml

from simfw.acquisition.probes import Array
from simfw.acquisition.pulses import Pulse
from simfw.parameters import InputError

PRESETS = ("L11-4v", "L7-4", "P4-2v", "C5-2v")


def preset(name: str) -> tuple[Array, Pulse]:
    """The probe L11-4v, L7-4, P4-2v or C5-2v, and a pulse with its band, from an impulse drive."""
    if name.lower() not in map(str.lower, PRESETS):
        raise InputError(f"preset: {name!r} is none of {', '.join(PRESETS)}")
    file = files("simfw_conf") / "probe" / f"{name.lower().replace('-', '_')}.yaml"
    config = yaml.safe_load(file.read_text(encoding="utf-8"))
    pulse = Pulse(impulse_response=config.pop("carrier"))
    return Array(**config), pulse
