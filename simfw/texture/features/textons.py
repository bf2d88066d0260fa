"""Textons: the typical vectors of filter responses, and how often each occurs."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from simfw.parameters import Floats, Integers
from simfw.texture.features.banks import maximum_responses, responses

TEXTONS = 64


def response_vectors(image: Floats) -> tuple[Floats, Floats]:
    """Each (pixel, filter): from the root set, which is sensitive to rotation, and from MR8, which is not."""
    root = responses(image, "root")
    return _by_webers_law(root), _by_webers_law(maximum_responses(root))


def _by_webers_law(filtered: Floats) -> Floats:
    flat = filtered.reshape(len(filtered), -1)
    length = np.sqrt(np.einsum("ij,ij->j", flat, flat)) + 1e-12
    return np.asarray((flat * (np.log1p(length / 0.03) / length)).T)


def learn_words(vectors: Floats, count: int, seed: int, *, quick: bool = False) -> Floats:
    """(word, component), by k-means."""
    means = KMeans(count, init="random" if quick else "k-means++", n_init=1, max_iter=10 if quick else 50)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a flat or periodic image has fewer distinct words
        return np.asarray(means.set_params(random_state=seed).fit(vectors).cluster_centers_)


def nearest_words(vectors: Floats, words: Floats) -> Integers:
    return np.asarray((0.5 * np.square(words).sum(axis=1) - vectors @ words.T).argmin(axis=1))


def shares(codes: Integers, count: int) -> Floats:
    """A histogram that sums to 1."""
    return np.asarray(np.bincount(codes.ravel(), minlength=count) / codes.size)


def chi_square(first: Floats, second: Floats) -> float:
    """½ Σ (a − b)² / (a + b), from 0 to 1."""
    return float(0.5 * np.sum((first - second) ** 2 / np.maximum(first + second, 1e-300)))
