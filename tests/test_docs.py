"""The Python examples in the docs run, each page's in order."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLES = {
    page.name: blocks
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (blocks := re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for block in EXAMPLES[page]:
        # The cyst image takes a minute at full size.
        exec(block.replace("lines, count = 50, 100_000", "lines, count = 4, 500"), names)
    assert "simfw" in names or "calc_scat" in names
