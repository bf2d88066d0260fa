import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist

from simfw import InputError
from simfw.texture import Optim, Param, Patch, Pixel, copy_errors, synthesize
from simfw.texture.grey import standardised
from simfw.texture.measures import grain_size
from simfw.texture.synthesis import optim, patch, pixel, search

QUICK = {"pixel": Pixel(), "patch": Patch(), "optim": Optim(rounds=2), "param": Param(iterations=2)}
sides = st.tuples(st.integers(8, 40), st.integers(8, 40))
dtypes = st.sampled_from([bool, np.uint8, np.int8, np.uint16, ">u2", np.int64, np.float16, np.float32, np.float64])


@pytest.mark.parametrize("method", QUICK)
@settings(max_examples=20)
@given(size=sides, shape=st.tuples(st.integers(1, 45), st.integers(1, 45)), dtype=dtypes, seed=st.integers(0, 99))
def test_any_sizes_and_type(method, size, shape, dtype, seed):
    exemplar = (np.random.default_rng(seed).integers(0, 2 if dtype is bool else 120, size)).astype(dtype)
    output = synthesize(exemplar, shape, QUICK[method], seed=seed)
    assert (output.shape, output.dtype) == (shape, exemplar.dtype)
    assert exemplar.min() <= output.min() <= output.max() <= exemplar.max()
    assert method in ("optim", "param") or np.isin(output, exemplar).all()


@pytest.mark.parametrize("method", QUICK)
def test_seed_and_scale(speckle, method):
    exemplar, chosen = speckle((32, 32)), QUICK[method]
    first = synthesize(exemplar.astype(float), (40, 40), chosen, seed=1)
    assert np.array_equal(first, synthesize(exemplar.astype(float), (40, 40), chosen, seed=1))
    assert not np.array_equal(first, synthesize(exemplar.astype(float), (40, 40), chosen, seed=2))
    assert np.allclose(synthesize(exemplar * 2.0**-600, (40, 40), chosen, seed=1) * 2.0**600, first)
    deep = synthesize(exemplar.astype(np.uint16) * 256, (40, 40), chosen, seed=1)
    assert np.abs(deep / 256 - first).max() < 0.1


@pytest.mark.parametrize("method", QUICK)
def test_speckle_is_kept(speckle, method):
    exemplar = speckle()
    output = synthesize(exemplar, (128, 128), method)
    assert abs(output.mean() - exemplar.mean()) < 0.3 * exemplar.std()
    assert output.std() == pytest.approx(exemplar.std(), rel=0.25)
    assert grain_size(output) == pytest.approx(grain_size(exemplar), rel=0.25)


@pytest.mark.parametrize("method", ["pixel", "patch"])
def test_a_periodic_pattern_is_continued(method):
    output = synthesize(np.tile(np.random.default_rng(0).random((5, 7)), (8, 6)), (70, 61), method)
    assert len(np.unique(output)) == 35
    assert np.array_equal(output[5:], output[:-5])
    assert np.array_equal(output[:, 7:], output[:, :-7])


def test_each_pixel_is_among_the_best_matches(speckle):
    """Efros and Leung's rule, replayed in float64 and without giving up on any window."""
    exemplar = speckle((24, 27)) + np.random.default_rng(0).random((24, 27))
    output = np.pad(Pixel(window=7).grow(exemplar, (30, 33), np.random.default_rng(5)), 3)
    replay = np.random.default_rng(5)
    replay.integers(2, 20), replay.integers(2, 23)  # the first 3 × 3 pixels
    known, windows = np.zeros(output.shape, bool), sliding_window_view(exemplar, (7, 7)).reshape(-1, 7, 7)
    known[17:20, 18:21] = True
    gaussian = np.exp(-(np.hypot(*np.indices((7, 7)) - 3) ** 2) / (2 * (7 / 6.4) ** 2))
    not_the_best = 0
    for row, column in zip(*pixel._order(30, 33, 3, replay), strict=True):
        around = np.s_[row : row + 7, column : column + 7]
        assert known[around][2:5, 2:5].any()
        costs = (gaussian * known[around] * (windows - output[around]) ** 2).sum(axis=(1, 2))
        [cost] = costs[windows[:, 3, 3] == output[around][3, 3]]
        assert cost <= 1.1001 * costs.min() + 1e-6
        not_the_best += cost > costs.min()
        known[around][3, 3] = True
    assert known.sum() == 30 * 33
    assert not_the_best > 10


def test_equal_windows_are_drawn_equally_often():
    found = search.search_in(np.tile([0.0, 1, 2], (9, 30)), 1, 2)
    least = search.compare(found, search.probe_of(1), 1, 1, 1.1, 0)
    drawn = [search.draw_window(found, least, draw) for draw in (np.arange(270) + 0.5) / 270]
    assert drawn == list(range(0, 810, 3))


@given(seed=st.integers(0, 999), width=st.integers(1, 4))
def test_the_cut_is_the_cheapest(seed, width):
    errors = np.random.default_rng(seed).random((5, 5))
    paths = np.indices((width,) * 5).reshape(5, -1).T
    paths = paths[(np.abs(np.diff(paths)) <= 1).all(axis=1)]
    assert patch.cheapest_cut(errors, width).tolist() == paths[errors[range(5), paths].sum(axis=1).argmin()].tolist()


def test_patch_cuts_hide_the_blocks_edges(speckle):
    exemplar = speckle()
    steps = np.abs(np.diff(synthesize(exemplar, (256, 256), Patch(choices=10)).astype(float))).mean(axis=0)
    assert steps[7::8].mean() < 1.3 * steps.mean()
    plain, varied = (copy_errors(exemplar, synthesize(exemplar, (99, 99), Patch(choices=k))) for k in (1, 10))
    assert np.mean(varied == 0) < np.mean(plain == 0)


@given(seed=st.integers(0, 999), size=sides, window=st.sampled_from([4, 8]))
def test_nearest_windows_are_exact(seed, size, window):
    random = np.random.default_rng(seed)
    exemplar, output = random.normal(size=size), random.normal(size=(16, 22))
    candidates = sliding_window_view(exemplar, (window, window))
    given_windows = sliding_window_view(output, (window, window))[:: window // 4, :: window // 4]
    best = cdist(given_windows.reshape(-1, window**2), candidates.reshape(-1, window**2)).argmin(axis=1)
    found = np.divmod(optim.nearest_windows(output, exemplar, window).ravel(), size[1])
    assert np.array_equal(found, np.divmod(best, candidates.shape[1]))


def test_least_squares_energy_never_rises(speckle):
    exemplar, output = standardised(speckle((32, 32))), standardised(speckle((48, 48), seed=1)).astype(np.float32)
    candidates, energies = sliding_window_view(exemplar, (8, 8)), []
    for matches in Optim(exponent=2).refine(output, exemplar, 8, np.ones((8, 8), np.float32)):
        energies.append(
            ((sliding_window_view(output, (8, 8))[::2, ::2] - candidates[np.divmod(matches, 32)]) ** 2).sum()
        )
    assert len(energies) > 3
    assert (np.diff(energies) < 0).all()


@pytest.mark.parametrize("method", QUICK)
def test_flat_and_grey_rgb(speckle, method):
    assert np.array_equal(synthesize(np.full((20, 20), 7, np.uint8), (30, 9), method), np.full((30, 9), 7))
    grey = speckle((24, 24))
    rgba = synthesize(np.dstack([grey, grey, grey, 0 * grey + 255]), (30, 30), QUICK[method])
    assert (rgba[..., :3] == synthesize(grey, (30, 30), QUICK[method])[..., None]).all()
    assert (rgba[..., 3] == 255).all()


@pytest.mark.parametrize(
    ("exemplar", "shape", "method", "message"),
    [
        (np.eye(7), (9, 9), "pixel", "7 × 7 pixels, and needs at least 8"),
        (np.eye(10), (9, 9), Pixel(window=11), "window of 11 needs 13"),
        (np.eye(16), (9, 9), Patch(size=16), "size of 16 needs 18"),
        (np.eye(32), (9, 9), Optim(window=32), "window of 32 needs 40"),
        (np.eye(32), (9, 9), Param(scales=4), "4 scales needs 64"),
        (np.arange(300).reshape(10, 10, 3), (9, 9), "pixel", "colour"),
        (np.zeros(64), (9, 9), "pixel", "rows and columns"),
        (np.full((9, 9), np.nan), (9, 9), "pixel", "NaN"),
        (1j * np.eye(9), (9, 9), "pixel", "envelope"),
        ("liver.png", (9, 9), "pixel", "array of numbers"),
        (np.eye(9), (0, 9), "pixel", "at least 1 × 1"),
        (np.eye(9), 9, "pixel", "two whole numbers"),
        (np.eye(9), (9.5, 9), "pixel", "two whole numbers"),
        (np.eye(99), (10**6, 10**6), "pixel", "too long"),
        (np.eye(9), (10**6, 10**6), "param", "GB of memory"),
        (np.eye(9), (9, 9), "quilt", "none of pixel"),
    ],
)
def test_refusals(exemplar, shape, method, message):
    with pytest.raises(InputError, match=message):
        synthesize(exemplar, shape, method)


@pytest.mark.slow
def test_synthesis_needs_no_extra():
    code = """
import sys; sys.modules["skimage"] = sys.modules["sklearn"] = None
import numpy, simfw
simfw.texture.inpaint(numpy.eye(9), numpy.eye(9), simfw.texture.synthesize(numpy.eye(9), (9, 9), "param"))
try:
    simfw.texture.FeatureSet
except simfw.InputError as error:
    print(error)
"""
    assert "pip install '.[texture]'" in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize("method", ["pixel", "patch"])
def test_real_exemplars_are_copied_from(real_regions, method):
    for _, _, exemplar in real_regions:
        # Every value is then unique, so that it can only have come from the exemplar.
        marked = exemplar + np.random.default_rng(0).uniform(0, 0.01, exemplar.shape)
        assert np.isin(synthesize(marked, (128, 128), method), marked).all()
