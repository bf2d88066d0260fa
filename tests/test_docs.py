"""The Python examples in the docs run, each page's in order."""

import re
import runpy
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLES = {
    page.name: blocks
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if page.name != "tutorial.md"  # which reads what its commands write, and runs with them
    and (blocks := re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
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


def test_the_reference_is_current():
    for page, parts in runpy.run_path(ROOT / "docs/write_reference.py")["PAGES"].items():
        assert (ROOT / "docs" / page).read_text(encoding="utf-8") == "\n\n".join(parts()) + "\n", (
            "run write_reference.py"
        )


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            file = page.parent / target if target else page
            assert file.exists(), (page.name, target)
            if heading:
                titles = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
                assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_every_package_goes_into_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["packages"]
    folders = [
        file.parent.relative_to(ROOT)
        for top in ("simfw", "conf", "experiments")
        for file in (ROOT / top).rglob("__init__.py")
    ]
    assert sorted(name.removeprefix("simfw_") for name in listed) == sorted(
        ".".join(folder.parts) for folder in folders
    )
