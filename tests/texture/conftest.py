import numpy as np
import pytest
from scipy import ndimage

from simfw.formats.circles import read_circles
from simfw.formats.images import read_image
from simfw.texture import cut_exemplar


@pytest.fixture(scope="session")
def speckle():
    """8-bit log-compressed speckle, from white noise under a Gaussian point spread function."""

    def draw(shape=(64, 64), seed=0, blur=(1.0, 2.0)):
        echoes = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(2, *shape)), (0, *blur), mode="wrap")
        envelope = np.hypot(*echoes)
        return (150 + 80 * np.log10(envelope / envelope.mean())).clip(0, 255).round().astype(np.uint8)

    return draw


@pytest.fixture(scope="session")
def real_regions(reference_data):
    """Eleven B-mode images, each with its region and exemplar."""
    folder, found = reference_data / "bmode", []
    for region in read_circles(folder / "images.csv"):
        [image] = read_image(folder / region.file).values
        found.append((image, region, cut_exemplar(image, region.x, region.y, radius=region.radius)))
    assert len(found) == 11
    return found
