import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import simfw
from simfw.runs.config_files import read_config

CLEAN = "# @package _global_\nprobe:\n  pitch: 0.0003  # 300 µm\nsnr_db: [-1.5, 0, 6]\nx: {start: 0.5, points: 4}\n"
MEANT = {"probe": {"pitch": 3e-4}, "snr_db": [-1.5, 0, 6], "x": {"start": 0.5, "points": 4}}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        f"# Mine\n\n---\n{CLEAN}".encode(),
        CLEAN.replace("# @package ", "#@package\t").encode(),
        CLEAN.replace("[-1.5, 0, 6]", "[-1.5,0,6]").encode(),
    ],
)
@pytest.mark.parametrize("is_experiment", [True, False])
def test_saved_another_way(content, is_experiment):
    assert read_config(content, is_experiment) == (MEANT, "_global_")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  pitch", "\tpitch", "line 3 has a tab"),
        ("  pitch", "\xa0\xa0pitch", "line 3: .* plain space"),
        ("0.0003", "0,0003", "line 3: 0,0003 has a comma"),
        ("-1.5", "-1,5", "line 4: -1,5 may be one number or two"),
        ("-1.5, 0, 6", "-1,5; 0; 6", "line 4: -1,5; 0; 6 may be"),
        ("-1.5", "−1.5", "line 4: .* minus"),
        ("0.5", "0,5", "line 5: 0,5 may be one number or two"),
        ("points: 4", "points: 010", "line 5: 010 starts with a zero"),
        ("_global_", "global", "header must be '# @package _global_'"),
        ("x:", "probe:", "line 5: found duplicate key probe"),
        ("x: {start: 0.5, points: 4}", "defaults: study", "defaults must be a list"),
    ],
)
def test_what_would_be_misread_is_refused(old, new, message):
    with pytest.raises(simfw.InputError, match=message):
        read_config(CLEAN.replace(old, new).encode(), True)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named(encoding):
    with pytest.raises(simfw.InputError, match="save it as UTF-8"):
        read_config(CLEAN.encode(encoding), True)


def test_the_command_reads_them_so(simfw_here, tmp_path):
    file = tmp_path / "own/experiment/formula.yaml"
    text = file.read_text().replace("# @package _global_\n", "")
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert "\nslope: 2.0\n" in simfw_here("--config-dir", "own", "experiment=formula", "--cfg", "job").out
    file.write_text(text.replace("2.0", "2,0"))
    error = simfw_here("--config-dir", "own", "experiment=formula", fails=True).error
    assert error.startswith(f"error: {file}: line 1: 2,0 has a comma")


@given(st.lists(st.lists(st.integers() | st.floats(allow_nan=False)), max_size=3), st.booleans())
def test_clean_numbers_are_never_refused(rows, in_brackets):
    text = yaml.safe_dump({"rows": rows}, default_flow_style=in_brackets)
    assert read_config(text.encode(), True)[0] == {"rows": rows}


@given(st.integers(0, len(CLEAN)), st.binary(max_size=2) | st.text("\t\n ,:-&*!{}[]$?%", max_size=3).map(str.encode))
def test_any_slip_is_read_or_refused_in_a_line(position, slip):
    content = CLEAN.encode()
    try:
        read_config(content[:position] + slip + content[position:], True)
    except simfw.InputError as error:
        assert "\n" not in str(error)  # noqa: PT017
