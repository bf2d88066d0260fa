"""The commands in the docs run, each page's in order: at small sizes, on made-up files, and without drawing figures."""

import re
import shlex
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pydicom
import pytest
from PIL import Image
from scipy import io, ndimage

import simfw
from simfw.report import page as report_page

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parents[2] / "docs"
STEP = re.compile(
    r"(?:`(?P<file>[\w/]+\.(?:py|yaml))`[^\n]*:\n\n)?```(?P<language>python|yaml)\n(?P<code>(?s:.*?))```"
    r"|^    (?:\$ )?(?P<command>(?:python -m simfw|dask) (?:.*\\\n)*.*)",
    re.MULTILINE,
)
STEPS = {page.name: list(STEP.finditer(page.read_text(encoding="utf-8"))) for page in sorted(DOCS.glob("*.md"))}
PAGES = {page: steps for page, steps in STEPS.items() if any(step["command"] for step in steps)}
ENSEMBLE = ["realizations=2", "probe.elements=48", "phantom.density=1e9", "scan.x.points=16"]
GRADIENTS = [
    f"gradients.{name}.{key}" for name in ("lateral", "axial") for key in ("realizations=1", "scan.x.points=8")
]
SMALLER = {
    "cyst_sweep": [*ENSEMBLE, "snr_db=[-6,0,-12]"],
    "aperture_gain": ENSEMBLE,
    "brightness": ENSEMBLE,
    "scorecard": [*ENSEMBLE, *GRADIENTS, "point.scan.x.points=21", "smoothing_wavelengths=[1]", "tolerance_db=-20"],
    "bmode": ["tolerance_db=-20"],
    "beam_pattern": ["x.points=11", "y.points=11"],
    "benchmark": [
        "probe.elements=24", "scatterers={dense:50,sparse:20,line:50,others:0,peer:5}", "pixels={x:8,z:16}",
        "repeats=1", "peers=false", "wide=false", "methods=false", "cyst_sweep_realizations=0",
    ],
    "texture_benchmark": ["repeats=1", "large_size=0", "plenoptic_steps=0", "exemplar=scans/0.png"],
    "texture_fidelity": ["realizations=2", "exemplar_size=32", "output_size=32", "per_cell=10"],
    "texture_synthesis": ["output_size=64"],
    "in_vitro": ["dry_run=true"],
    "in_vivo": ["dry_run=true"],
}  # fmt: skip
HERE = {
    "range(50)": "range(2)", "/scratch/me/": "", "partition=compute": "partition=main",
    "cpus_per_task=8": "cpus_per_task=1", "jobs=40": "jobs=1", "cores=25": "cores=1",
    "interface=ib0": "interface=lo", "127.0.0.1:8787": "127.0.0.1:0",
}  # fmt: skip


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def write_pictures():
    random, (y, x) = np.random.default_rng(0), np.indices((300, 400))
    Path("scans").mkdir(), Path("new_patches").mkdir()
    for k in range(4):
        speckle = np.hypot(*ndimage.gaussian_filter(random.normal(size=(2, 300, 400)), (0, 1, 1 + k / 3)))
        image = (255 * speckle / speckle.max()).astype(np.uint8)
        Image.fromarray(image).save(f"scans/{k}.png")
    Image.fromarray(image[:64, :64]).save("exemplar.png")
    Image.fromarray(image[64:128, :64]).save("new_patches/a.png")
    scan = pydicom.Dataset()
    scan.SOPClassUID = pydicom.uid.UltrasoundImageStorage
    scan.set_pixel_data(image, "MONOCHROME2", 8)
    scan.save_as("scan.dcm", enforce_file_format=True)
    Image.fromarray(np.hypot(x - 300, y - 150) < 10).save("calipers.png")
    Image.fromarray((np.hypot(x - 300, y - 150) < 30).astype(np.uint8)).save("anatomy.png")
    for table, place in (("regions.csv", "scans/"), ("scans/regions.csv", "")):
        Path(table).write_text("file,x,y,radius\n" + "".join(f"{place}{k}.png,100,150,50\n" for k in range(4)))
    Path("tissues.csv").write_text("file,x,y,radius,label\nscans/0.png,100,150,50,1\n")
    Path("healthy.csv").write_text("x,y,radius\n100,150,50\n")


def write_recordings():
    probe, pulse = simfw.preset("L7-4")
    cloud = simfw.Speckle(x=(-6e-3, 6e-3), y=(0, 0), z=(14e-3, 26e-3), per_cell=2).scatterers(probe, pulse)
    data = simfw.simulate(probe, pulse, simfw.plane_waves(probe), cloud, sampling_frequency=20e6)
    simfw.write_uff("scan.uff", data)
    io.savemat("scan.mat", {"RF": data.values.T})
    np.save("sigma.npy", np.eye(48) + 0.1)
    np.savetxt("scatterers.csv", [[0, 0, 0.02, 1]], delimiter=",")


def answer(study):
    """In place of the people: raters who are made up, and labelled so."""
    Path(study).unlink()
    subprocess.run([sys.executable, "-m", "simfw", "study", "simulate", "patches", study], check=True)


def start(stack, arguments, port):
    server = stack.enter_context(subprocess.Popen([sys.executable, "-m", *arguments]))
    stack.callback(server.terminate)
    while port and socket.socket().connect_ex(("127.0.0.1", port)):
        assert server.poll() is None
        time.sleep(0.1)


@pytest.mark.parametrize("page", PAGES)
def test_commands(page, simfw_here, request, monkeypatch):
    monkeypatch.setattr(report_page, "_save", lambda *_: ("", 1))
    monkeypatch.setenv("MPLBACKEND", "agg")
    write_pictures()
    write_recordings()
    Path("mine.py").write_text(STEPS["own-method.md"][0]["code"], encoding="utf-8")
    names, port = {}, free_port()
    with ExitStack() as servers:
        for step in PAGES[page]:
            if step["file"]:
                Path(step["file"]).parent.mkdir(parents=True, exist_ok=True)
                Path(step["file"]).write_text(step["code"], encoding="utf-8")
            if step["language"] == "python":
                exec(step["code"], names)
            if not (command := step["command"]) or "NAME" in command:
                continue
            for there, here in (HERE | {"8786": str(port)}).items():
                command = command.replace(there, here)
            if "s3://" in command:
                command = command.replace("s3://BUCKET/store", request.getfixturevalue("s3").url)
            for needed in {"slurm", "cuda"} & set(re.split(r"[=_\s]", command)):
                request.getfixturevalue(needed)
            words = shlex.split(re.split(r" [>&]", command.replace("\\\n", ""))[0], comments=True)
            if words[0] == "dask":
                start(servers, [*words, *["--port", str(port)] * ("scheduler" in words)], port)
            elif "serve" in words:
                start(servers, [*words[2:], "--port", str(port)], port)
                servers.close()
                answer(words[-1])
            else:
                chosen = next(
                    (word.removeprefix("experiment=") for word in words if word.startswith("experiment=")), ""
                )
                in_process = ["executor.workers=1"] * (
                    ENSEMBLE[0] in SMALLER.get(chosen, ()) and "executor=" not in command
                )
                simfw_here(*words[3:], *SMALLER.get(chosen, ()), *in_process)
