import numpy as np
import pytest
from scipy import ndimage

from simfw import InputError
from simfw.texture import FeatureSet
from simfw.texture.features import after_dai, banks, classic
from simfw.texture.features.gist import gist

NAMES = [
    "ssim",
    "textons",
    "textons_invariant",
    "lbp",
    "lbp_invariant",
    "schmid",
    "gist",
    "textureness",
    "homogeneity",
    "repetitiveness",
    "irregularity",
    "glcm",
    "bhattacharyya",
]
Y, X = np.indices((64, 64))


@pytest.fixture(scope="module")
def features(speckle):
    return FeatureSet.learn([speckle(), speckle(seed=1, blur=(2, 1)), speckle(seed=2, blur=(3, 4))])


def test_equal_images_are_at_no_distance(features, speckle):
    for image in (speckle((40, 70)), np.full((64, 64), 9, np.uint8)):
        assert features.distances(image, image) == pytest.approx(dict.fromkeys(NAMES, 0), abs=1e-9)


def test_other_speckle_is_farther_than_another_realization(features, speckle):
    same, other = (features.distances(speckle(), speckle((128, 128), 5, blur)) for blur in ((1, 2), (5, 4)))
    assert [name for name in NAMES if not same[name] < other[name]] in ([], ["ssim"])


def test_a_quarter_turn_moves_only_what_is_sensitive_to_rotation(features, speckle):
    image = speckle(blur=(1, 3))
    turned = features.distances(image, np.rot90(image))
    assert max(turned[name] for name in ("textons_invariant", "lbp_invariant", "schmid", "bhattacharyya")) < 1e-3
    assert min(turned[name] for name in ("textons", "lbp", "gist", "glcm")) > 0.1


@pytest.mark.parametrize("bank", ["root", "schmid"])
def test_responses_are_convolutions(speckle, bank):
    image, weights = speckle((33, 40)).astype(float), banks.filters(bank)
    assert np.allclose(np.abs(weights).sum(axis=(1, 2)), 1)
    assert np.count_nonzero(np.abs(weights.sum(axis=(1, 2))) > 1e-9) == (bank == "root")  # the Gaussian
    found = banks.responses(image, bank)
    assert len(found) == {"root": 38, "schmid": 13}[bank]
    for k in (1, -1):
        assert np.allclose(found[k], ndimage.convolve((image - image.mean()) / image.std(), weights[k]), atol=1e-5)


@pytest.mark.parametrize(("scale", "angle"), [(0, 0), (1, 2), (2, 4), (1, 7)])
def test_gist_finds_a_gratings_scale_and_angle(scale, angle):
    phase = 2 * np.pi * 0.3 / 1.85**scale * (X * np.cos(angle * np.pi / 8) + Y * np.sin(angle * np.pi / 8))
    energy = gist(np.exp(2 * np.cos(phase))).reshape(4, 8, 16).sum(axis=2)
    assert np.unravel_index(energy.argmax(), energy.shape) == (scale, angle)


def test_closed_forms(features):
    dark, bright = np.full((64, 64), 100, np.uint8), np.full((64, 64), 150, np.uint8)
    assert features.distances(dark, bright)["ssim"] == pytest.approx(50**2 / (100**2 + 150**2 + 2.55**2))
    halves = np.where(X < 32, dark, bright)
    assert features.distances(dark, halves)["bhattacharyya"] == pytest.approx(np.log(2) / 2)
    # Columns alternate between the levels 0 and 3. Neighbours across always differ, and neighbours down never do.
    contrast, energy, homogeneity = classic.glcm(24.0 * (X % 2)).reshape(3, 3, 4)[:, 0, [0, 2]]
    assert (*contrast, *energy, *homogeneity) == pytest.approx((9, 0, 0.5, 0.5, 0.25, 1))
    # On a ramp, five neighbours are at least as bright as the centre.
    assert classic.lbp(2.0 * X, "uniform")[5] == 1


def test_the_stand_ins_order_plain_cases(features, speckle):
    grid = 127 + 60 * np.sin(X * np.pi / 4) + 60 * np.sin(Y * np.pi / 4)
    noise, lesion = np.random.default_rng(0).uniform(0, 255, (64, 64)), speckle() * (1 - 0.7 * (np.hypot(X, Y) < 40))
    assert after_dai.repetitiveness(grid, 0) > 10 * after_dai.repetitiveness(noise, 0)
    assert after_dai.irregularity(grid, 0) < 1e-9 < 1 < after_dai.irregularity(noise, 0)
    assert (
        after_dai.homogeneity(noise, 0) > 2 * after_dai.homogeneity(speckle(), 0) > 2 * after_dai.homogeneity(lesion, 0)
    )
    random = np.random.default_rng(1)
    unseen = [after_dai.speckle_with_and_without_structure(random) for _ in range(30)]
    scores = np.array([[after_dai.textureness(gist(tile), features.textureness) for tile in pair] for pair in unseen])
    assert np.mean(scores * [1, -1] > 0) > 0.8


def test_synthesizability_is_learnt_and_stored(features, speckle, tmp_path):
    def edged(seed):
        return speckle((40, 40), seed) // np.where(np.hypot(X - 3 * seed, Y)[:40, :40] < 25, 3, 1).astype(np.uint8)

    images = [speckle((40, 40), seed) for seed in range(12)] + [edged(seed) for seed in range(12)]
    trained = features.with_synthesizability(images, ["Good", 1, "1,0"] * 4 + ["bad", 0.0] * 6)
    assert trained.features(speckle((40, 40), 20))["synthesizability"] > 0.7
    assert trained.features(edged(12))["synthesizability"] < 0.3
    trained.save(tmp_path / "features.npz")
    distances = FeatureSet.load(tmp_path / "features.npz").distances(images[0], images[-1])
    assert list(distances) == [*NAMES, "synthesizability"]
    assert distances == trained.distances(images[0], images[-1])
    with pytest.raises(InputError, match="'fine' is neither good"):
        features.with_synthesizability(images[:2], ["good", "fine"])


def test_16_bits_give_the_same_distances(speckle):
    first, second = speckle(), speckle(seed=1)
    deep = [image.astype(np.uint16) * 257 for image in (first, second)]
    expected = FeatureSet.learn([first]).distances(first, second)
    assert FeatureSet.learn(deep[:1]).distances(*deep) == pytest.approx(expected, rel=0.05, abs=1e-3)


def test_refusals(features, speckle, tmp_path):
    arrays = features.to_arrays()
    (tmp_path / "text.npz").write_text("no archive")
    for call, message in [
        (lambda: FeatureSet.from_arrays(arrays | {"format_version": np.array(2)}), "format 2"),
        (lambda: FeatureSet.from_arrays(arrays | {"textons": np.zeros(3)}), "textons must be"),
        (lambda: FeatureSet.from_arrays({}), "no feature set"),
        (lambda: FeatureSet.load(tmp_path / "text.npz"), "not a .npz"),
        (lambda: FeatureSet.learn([]), "none"),
        (lambda: FeatureSet.learn([speckle() - 200.0]), "grey_range"),
        (lambda: features.distances(speckle(), speckle() * 200.0), "output: its values"),
        (lambda: features.distances(speckle((20, 64)), speckle()), "at least 32"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
