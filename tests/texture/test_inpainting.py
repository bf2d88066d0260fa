import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from simfw import InputError
from simfw.texture import Optim, Param, copy_errors, cut_exemplar, inpaint, paint_labels, seam_ratio
from simfw.texture.measures import grain_size

Y, X = np.indices((128, 128))
DISC = np.hypot(X - 64, Y - 64) < 40
APEX = (150, -40)


@pytest.mark.parametrize("method", ["pixel", "patch", Optim(rounds=3), Param(iterations=10)])
def test_no_seam_and_no_other_change(speckle, method):
    image, exemplar = speckle((128, 128)) + 0.5 * X, speckle(seed=1) - 60.0
    filled = inpaint(np.where(DISC, 999, image), DISC, exemplar, method)
    assert np.array_equal(filled[~DISC], image[~DISC])
    assert seam_ratio(np.where(DISC, speckle((128, 128), 2) + 0.5 * X, image), DISC) > 1.7
    assert 0.8 < seam_ratio(filled, DISC) < 1.2
    # The brightness follows the gradient around it, and a cross-fade's loss of contrast is absent.
    flattened, rim = filled - 0.5 * X, DISC & (np.hypot(X - 64, Y - 64) > 35)
    for half in (X < 64, X >= 64):
        assert flattened[DISC & half].mean() == pytest.approx(speckle((128, 128)).mean(), abs=7)
    assert flattened[rim].std() == pytest.approx(exemplar.std(), rel=0.2)


@settings(max_examples=15)
@given(
    seed=st.integers(0, 999),
    share=st.sampled_from([0.001, 0.3, 0.95, 1]),
    apex=st.sampled_from([None, (9, -30), (20, 20)]),
)
def test_any_mask_hides_what_it_held(speckle, seed, share, apex):
    image, exemplar = speckle((37, 50), seed), speckle((20, 20))
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).random(image.shape), seed % 4)
    mask = noise <= np.quantile(noise, share)
    filled = inpaint(image, mask, exemplar, "patch", apex=apex)
    assert np.array_equal(filled[~mask], image[~mask])
    assert abs(filled[mask].mean() - image.mean()) < 3 * image.std()
    assert np.array_equal(filled, inpaint(np.where(mask, 255, image), mask, exemplar, "patch", apex=apex))


def test_the_black_around_the_view_does_not_darken_the_fill(speckle):
    image, mask = speckle((128, 128)) * (X > 40), DISC & (X > 40)
    assert inpaint(image, mask, speckle(seed=1), "patch")[mask & (X < 50)].mean() == pytest.approx(145, abs=8)


def test_a_lesion_keeps_its_own_brightness(speckle):
    dark = speckle(seed=1) // 3
    filled = inpaint(speckle((128, 128)), DISC, dark, "patch", match_brightness=False)
    assert filled[np.hypot(X - 64, Y - 64) < 33].mean() == pytest.approx(dark.mean(), abs=2)
    assert seam_ratio(filled, DISC) < 0.5 * seam_ratio(np.where(DISC, np.tile(dark, (2, 2)), filled), DISC)


def test_each_label_gets_its_exemplar(speckle):
    exemplars = {3: speckle(blur=(1, 3)), 7: speckle(seed=1, blur=(3, 1)) // 2, 9: np.full((8, 8), 20, np.uint8)}
    labels = np.repeat([0, 3, 7, 9], [10, 80, 80, 30]) + np.zeros((100, 1), int)
    painted = paint_labels(labels, exemplars, Param(iterations=10))
    assert not painted[labels == 0].any()
    assert (painted[:, 185:] == 20).all()
    for label, part in ((3, painted[:, 10:82]), (7, painted[:, 98:162])):
        assert part.mean() == pytest.approx(exemplars[label].mean(), rel=0.03)
        assert grain_size(part) == pytest.approx(grain_size(exemplars[label]), rel=0.25)


def test_two_labels_of_one_tissue_meet_without_a_seam(speckle):
    assert seam_ratio(paint_labels(DISC + 1, {1: speckle(), 2: speckle()}, "patch"), DISC) < 1.35


def lean(patch):
    """The direction in which the speckle changes fastest, from straight down towards x."""
    down, across = np.gradient(patch.astype(float))
    return np.angle(np.sum((down + 1j * across) ** 2)) / 2


def test_speckle_turns_and_widens_with_the_beam(speckle):
    exemplar = speckle(blur=(1, 3))
    painted = paint_labels(np.ones((260, 300)), {1: exemplar}, "patch", apex=APEX, exemplar_ranges={1: 200})
    for x, y in ((40, 100), (150, 100), (260, 100), (260, 220)):
        assert lean(cut_exemplar(painted, x, y, 48)) == pytest.approx(np.arctan2(x - APEX[0], y - APEX[1]), abs=0.12)
        assert abs(lean(cut_exemplar(painted, x, y, 48, apex=APEX))) < 0.12
    near, far = (np.abs(np.diff(painted[y - 15 : y + 15, 135:165] * 1.0)).mean() for y in (60, 240))
    assert near > 1.7 * far
    hole = np.hypot(*np.indices(painted.shape) - np.reshape([120, 240], (2, 1, 1))) < 40
    mended = inpaint(painted, hole, cut_exemplar(painted, 70, 150, apex=APEX), "patch", apex=APEX)
    assert lean(cut_exemplar(mended, 240, 120, 48)) == pytest.approx(np.arctan2(90, 160), abs=0.2)
    assert seam_ratio(mended, hole) < 1.25


def test_grain_size_of_a_gaussian_field():
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(400, 400)), (1.5, 3), mode="wrap")
    assert grain_size(field) == pytest.approx(4 * np.sqrt(np.log(2)) * np.array([1.5, 3]), rel=0.05)


def test_copy_errors(speckle):
    exemplar = speckle()
    errors = copy_errors(exemplar, np.hstack([exemplar[3:35, 5:37], speckle((32, 32), 1)]))
    assert not errors[:, :13].any()
    assert errors[:, 16:].min() > 0.2
    assert np.allclose(copy_errors(exemplar, exemplar[:20, :20] + 1.0), 1 / exemplar.std())


def test_refusals(speckle):
    image, exemplar = speckle((128, 128)), speckle()
    for call, message in [
        (lambda: inpaint(image, DISC[1:], exemplar), "mask: it has 127 × 128 pixels, and the image 128 × 128"),
        (lambda: inpaint(image, 0 * DISC, exemplar), "nothing to fill"),
        (lambda: inpaint(image, DISC, exemplar / 255), "float64, and the rest uint8"),
        (lambda: inpaint(image, DISC, exemplar, exemplar_range=50), "needs one"),
        (lambda: inpaint(image, DISC, exemplar, apex=(1, np.nan)), "apex"),
        (lambda: paint_labels(DISC + 1, {1: exemplar}), "label 2 has no exemplar"),
        (lambda: paint_labels(DISC + 1, {5: exemplar}), "no label 5, only 1, 2"),
        (lambda: cut_exemplar(image, 31, 64), "outside the image"),
        (lambda: cut_exemplar(image, 64, 97), "outside the image"),
        (lambda: cut_exemplar(image, 1e300, 64), "outside the image"),
        (lambda: cut_exemplar(image, 64, 64, radius=30), "exemplar of 43 pixels, not 64; make the radius 45"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    assert np.array_equal(cut_exemplar(image, 32, 96, radius=45), image[64:, :64])


def test_real_images_show_no_seam(real_regions):
    for image, region, exemplar in real_regions:
        y, x = np.indices(image.shape)
        mask = np.hypot(x - region.x, y - region.y) < 36
        assert seam_ratio(inpaint(image, mask, exemplar, "patch"), mask) < 1.25
