"""Stand-ins for the four features of Dai, Riemenschneider and Van Gool, The synthesizability of texture examples, 2014.

They follow those features' ideas, not the authors' code or training data, so their values are not comparable with
the published ones. Each takes one tile. Its random regions depend on the seed alone.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage
from scipy.spatial.distance import cdist
from sklearn.svm import LinearSVC

from simfw.compute.random import random_stream
from simfw.parameters import Floats
from simfw.texture.features.gist import gist
from simfw.texture.features.textons import learn_words, nearest_words, shares
from simfw.texture.features.tiles import TILE
from simfw.texture.grey import Grey, standardised

_TRAINING_PAIRS = 120
_WORDS, _WORD_SIDE, _BLOCK = 50, 10, 8


def speckle_with_and_without_structure(random: np.random.Generator) -> tuple[Floats, Floats]:
    """Two pictures of one random kind of speckle: uniform, and with lesions, boundaries and bright layers."""
    structure_db = np.zeros((TILE, TILE))
    for _ in range(random.integers(2, 5)):
        y, x = np.indices((TILE, TILE)) - random.uniform(0.15, 0.85, (2, 1, 1)) * TILE
        angle = random.normal(0, 0.7)
        across = np.cos(angle) * y + np.sin(angle) * x
        shapes = np.hypot(x, y) < random.uniform(8, 22), across > 0, np.abs(across) < random.uniform(1.5, 6)
        structure_db += shapes[random.integers(3)] * random.choice([-1, 1]) * random.uniform(10, 25)
    axial, smoothing = random.uniform(0.5, 2), random.uniform(0, 1.2)  # scanners smooth what they show
    blur, tilt = np.array([axial, axial * random.uniform(1, 2.5)]), random.normal(0, 15)

    def picture(gain_db: Floats) -> Floats:
        echoes = ndimage.gaussian_filter(random.standard_normal((2, TILE, TILE)) * 10 ** (gain_db / 20), (0, *blur))
        level_db = ndimage.gaussian_filter(20 * np.log10(np.hypot(*echoes)), smoothing * blur)
        return np.asarray(ndimage.rotate(level_db, tilt, reshape=False, order=1, mode="reflect"))

    return picture(0 * structure_db), picture(structure_db)


def learn_textureness(seed: int) -> Floats:
    """A linear SVM on GIST that tells uniform speckle (+1) from structure (−1): its weights, then its offset."""
    random = random_stream("textureness", seed, 0)
    gists = [gist(tile) for _ in range(_TRAINING_PAIRS) for tile in speckle_with_and_without_structure(random)]
    mean = np.mean(gists, axis=0)
    machine = LinearSVC(dual=False).fit(gists - mean, [1, -1] * _TRAINING_PAIRS)
    return np.append(machine.coef_[0], machine.intercept_[0] - machine.coef_[0] @ mean)


def textureness(tile_gist: Floats, machine: Floats) -> float:
    return float(machine[:-1] @ tile_gist + machine[-1])


def _regions(values: Grey, side: int, count: int, random: np.random.Generator) -> list[tuple[slice, slice]]:
    tops, lefts = (random.integers(whole - side + 1, size=count) for whole in values.shape)
    return [(slice(top, top + side), slice(left, left + side)) for top, left in zip(tops, lefts, strict=True)]


def homogeneity(tile: Floats, seed: int) -> float:
    """1 / (0.001 + the mean L2 distance within 80 pairs of regions), as bags of 50 words of the tile's own patches."""
    patches = sliding_window_view(standardised(tile).astype(np.float32), (_WORD_SIDE, _WORD_SIDE))
    vectors = patches.reshape(-1, _WORD_SIDE**2)
    words = nearest_words(vectors, learn_words(vectors, _WORDS, seed, quick=True)).reshape(patches.shape[:2])
    regions = _regions(words, min(tile.shape) // 3, 2 * 80, random_stream("homogeneity", seed, 0))
    bags = np.array([shares(words[region], _WORDS) for region in regions])
    return float(1 / (np.linalg.norm(bags[::2] - bags[1::2], axis=1).mean() + 0.001))


def repetitiveness(tile: Floats, seed: int) -> float:
    """mean(peak − valley) / (0.05 + SD of the valleys), over 80 regions of the autocorrelation away from lag 0."""
    padded, (down, across) = [2 * side for side in tile.shape], (np.arange(-(n // 2), n // 2 + 1) for n in tile.shape)
    sums = fft.irfft2(np.abs(fft.rfft2(standardised(tile), padded)) ** 2, padded)[np.ix_(down, across)]
    correlation = sums / np.outer(tile.shape[0] - np.abs(down), tile.shape[1] - np.abs(across))
    drawn = _regions(correlation, min(tile.shape) // 5, 2 * 80, random_stream("repetitiveness", seed, 0))
    parts = np.array([correlation[r, c] for r, c in drawn if not (0 in down[r] and 0 in across[c])][:80])
    peaks, valleys = parts.max(axis=(1, 2)), parts.min(axis=(1, 2))
    return float(np.mean(peaks - valleys) / (valleys.std() + 0.05))


def irregularity(tile: Floats, seed: int) -> float:
    """The mean squared error, in variances, of rebuilding the tile's other 8 × 8 blocks from each of 20 regions."""
    image, errors = standardised(tile), []
    blocks = sliding_window_view(image, (_BLOCK, _BLOCK))[::_BLOCK, ::_BLOCK]
    for region in _regions(image, min(tile.shape) // 4, 20, random_stream("irregularity", seed, 0)):
        outside = np.ones(blocks.shape[:2], bool)
        outside[tuple(slice(part.start // _BLOCK, -(-part.stop // _BLOCK)) for part in region)] = False
        windows = sliding_window_view(image[region], (_BLOCK, _BLOCK)).reshape(-1, _BLOCK**2)
        errors.append(cdist(blocks[outside].reshape(-1, _BLOCK**2), windows, "sqeuclidean").min(axis=1).mean())
    return float(np.mean(errors) / _BLOCK**2)
