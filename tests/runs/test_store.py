import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fsspec
import numpy as np
import pytest
import xarray as xr

import simfw
from simfw.acoustics.reference import error_db
from simfw.runs.store import recipe as recipe_module
from simfw.runs.store.channel_store import ChannelStore, fresh
from simfw.runs.store.claims import claim
from simfw.runs.store.recipe import Recipe


def make_recipe(pitch=3e-4, bandwidth=0.6, seed=0, density=1e10, depth=12e-3, **simulation):
    probe = simfw.linear_array(elements=8, pitch=pitch, width=2e-4, height=2e-3)
    pulse = simfw.gaussian_pulse(frequency=5e6, bandwidth=bandwidth)
    return Recipe(
        simulation=simfw.Simulation(pulse=pulse, sequence=simfw.synthetic_aperture(probe), **simulation),
        phantom=simfw.Speckle(x=(-2e-3, 2e-3), y=(0, 1e-3), z=(10e-3, depth), density=density),
        seed=seed,
    )


@pytest.fixture
def store(tmp_path):
    return ChannelStore(tmp_path, make_recipe())


def test_stored_data_is_the_same_and_plain_xarray_opens_it(store):
    (made, simulated), (stored, again) = store.get(3), store.get(3)
    assert (simulated, again, store.missing(range(5))) == (True, False, [0, 1, 2, 4])
    assert made.identical(stored)
    assert error_db(stored, store.recipe.simulate(3)) < -69
    plain, scan = xr.open_zarr(store.group(3)), simfw.linear_scan([0], [11e-3])
    assert plain.attrs["format_version"] == 1
    np.testing.assert_array_equal(simfw.beamform(plain.rf, scan), simfw.beamform(made, scan))


def test_digest_follows_everything_that_determines_the_data(monkeypatch):
    changes = [
        {}, {"pitch": 3.1e-4}, {"bandwidth": 0.5}, {"seed": 1}, {"density": 2e10}, {"depth": 13e-3},
        {"tolerance_db": -60}, {"sampling_frequency": 3e7}, {"medium": simfw.Medium(sound_speed=1500)},
    ]  # fmt: skip
    digests = {make_recipe(**change).digest() for change in changes}
    assert make_recipe().digest() in digests
    monkeypatch.setattr(recipe_module, "SIMULATOR_VERSION", -1)
    assert len(digests | {make_recipe().digest()}) == len(changes) + 1


@pytest.mark.parametrize("name", ["rf/c/0/0/0", "time/c/0", "zarr.json", "manifest.json"])
@pytest.mark.parametrize("damage", ["missing", "truncated", "altered"])
def test_damage_is_detected_and_repaired(store, name, damage):
    original, _ = store.get(0)
    file = Path(store.group(0), name)
    content = file.read_bytes()
    file.unlink()
    if damage != "missing":
        file.write_bytes(content[:-20] + (b"" if damage == "truncated" else b"0" * 20))
    repaired, simulated = store.get(0)
    assert simulated
    assert repaired.identical(original)
    assert not store.get(0)[1]


def test_newer_format_is_refused_and_kept(store):
    store.get(0)
    manifest = Path(store.group(0), "manifest.json")
    manifest.write_text('{"format_version": 99}')
    with pytest.raises(simfw.InputError, match="newer simfw"):
        store.get(0)
    assert "99" in manifest.read_text()


def test_store_at_a_url_needs_no_rename(monkeypatch):
    monkeypatch.setattr(type(fsspec.filesystem("memory")), "mv", None)
    store = ChannelStore("memory://store", make_recipe())
    assert [store.get(0)[1] for _ in range(2)] == [True, False]


def test_concurrent_readers_simulate_once(store):
    with ThreadPoolExecutor(4) as pool:
        assert sum(simulated for _, simulated in pool.map(store.get, [0] * 4)) == 1


def test_claim_of_another_host_is_honoured_until_it_expires(tmp_path):
    expires = time.time() + 0.8
    (tmp_path / "claim").write_text(json.dumps({"host": "elsewhere", "process": 1, "expires": expires}))
    with claim(fsspec.filesystem("file"), str(tmp_path / "claim")):
        assert time.time() > expires
    assert not (tmp_path / "claim").exists()


def test_too_little_disk(store, monkeypatch):
    nearly_full = shutil.disk_usage(".")._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    store.require_room(2)
    with pytest.raises(simfw.InputError, match="store: 1000 more realizations need"):
        store.require_room(1000)


def test_a_sound_manifest_does_not_excuse_a_lost_chunk_or_a_copied_group(store):
    original, _ = store.get(0)
    shutil.copytree(store.group(0), store.group(1))
    assert store.get(1)[1]
    file = Path(store.group(0), "manifest.json")
    manifest = json.loads(file.read_text())
    del manifest["sha256"]["rf/c/0/0/0"]
    file.write_text(json.dumps(manifest))
    assert store.get(0)[0].identical(original)


def test_without_a_store_the_data_is_the_same(store):
    assert fresh(store.recipe, 2).identical(store.get(2)[0])


def test_a_password_is_kept_out_of_the_record():
    with pytest.raises(simfw.InputError, match="password") as refusal:
        ChannelStore("memory://me:secret@store", make_recipe())
    assert "secret" not in str(refusal.value)


def test_list_verify_and_prune(simfw_here, tmp_path):
    first, second = (ChannelStore("outputs/store", make_recipe(seed=seed)) for seed in (0, 1))
    for k in range(5):
        first.get(k)
    second.get(0)
    size = sum(file.stat().st_size for file in Path("outputs/store").rglob("*") if file.is_file())
    assert f"6 realizations of 2 recipes, {size / 1000:.1f} kB" in simfw_here("store", "list").out
    assert "6 realizations are sound" in simfw_here("store", "verify").out

    Path(first.group(1), "rf/c/0/0/0").write_bytes(b"altered")
    Path(first.group(2), "manifest.json").unlink()
    Path(first.group(3), "manifest.json").unlink()
    Path(first.group(4), "manifest.json").write_text('{"format_version": 99}')
    shutil.copytree(first.group(0), "outside")
    shutil.copytree(first.folder, f"outputs/store/{'a' * 24}")  # a user's backup
    Path(first.group(7)).symlink_to(tmp_path / "outside")
    for name in ("notes.txt", "00001/notes.txt", "00001/mine/zarr.json", "00001/rf/c/0/0/0.bak", "../zarr.json"):
        Path(first.folder, name).parent.mkdir(exist_ok=True)
        Path(first.folder, name).write_text("mine")
    everything = {file for file in tmp_path.rglob("*") if file.is_file()}
    ours = (first.folder, second.folder)
    others = {file for file in everything if file.read_bytes() == b"mine" or not str(file).startswith(ours)}

    def gone():
        return {file.relative_to(tmp_path / "outputs/store").parts[1] for file in everything if not file.exists()}

    with claim(fsspec.filesystem("file"), f"{first.group(3)}.claim"):
        assert "00001: rf/c/0/0/0 fails its checksum" in simfw_here("store", "verify", fails=True).out
        assert "Would remove 2" in simfw_here("store", "prune", "--dry-run").out
        assert "Removed 0" in simfw_here("store", "prune", "--older-than", "1").out
        assert "Removed 0" in simfw_here("store", "prune", "--outdated").out
        assert not gone()
        simfw_here("store", "prune")
        assert gone() == {"00001", "00002"}
    simfw_here("store", "prune", "--recipe", second.recipe.digest()[:8])
    assert not Path(second.folder).exists()
    assert not first.get(0)[1]
    simfw_here("store", "prune", "--all")
    assert gone() == {"00000", "00001", "00002", "00003", "recipe.json"}
    assert all(file.exists() for file in others)
    assert "none at absent" in simfw_here("store", "list", "absent", fails=True).error
