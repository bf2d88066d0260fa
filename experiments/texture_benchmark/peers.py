"""Other programs' times, for an exemplar of 64 pixels and an output of 128."""

import io
import time
import warnings
from contextlib import redirect_stderr
from typing import NamedTuple

import numpy as np

from simfw.texture.grey import Grey


class Peer(NamedTuple):
    name: str
    seconds: float
    is_quoted: bool = True


QUOTED = {
    "pixel": Peer("goldbema/TextureSynthesis 6d55a9c, window 5", 30.1),
    "param": Peer("plenoptic-org/plenoptic 2.1.1, 50 steps", 30.4),
    "optim": Peer("optie-f/TextureOptimization.py 26160b8, one resolution", 3.5),
    "patch": Peer("bmad4ever/bmquilting f779c60", 0.20),
}
"""The fastest that ran of those tried, from GitHub. Timed on one core of another machine, an AMD EPYC."""


def plenoptic_metamer(exemplar: Grey, steps: int, seed: int) -> Peer:
    """Portilla and Simoncelli's statistics by L-BFGS, with the loss that plenoptic provides for them."""
    import plenoptic
    import torch

    torch.set_num_threads(1)
    plenoptic.set_seed(seed)
    # Its output has the size of its input.
    image = torch.from_numpy(np.tile(exemplar / 255, (1, 1, 2, 2)).astype(np.float32))

    def seconds_for(count: int) -> float:
        start = time.process_time()
        model = plenoptic.models.PortillaSimoncelli(image.shape[-2:], spatial_corr_width=7).eval()
        loss = plenoptic.loss.portilla_simoncelli_loss_factory(model, image)
        metamer = plenoptic.Metamer(image, model, loss_function=loss)
        options = {"max_iter": 10, "max_eval": 10, "history_size": 100, "line_search_fn": "strong_wolfe", "lr": 1}
        metamer.setup(optimizer=torch.optim.LBFGS, optimizer_kwargs=options)
        metamer.synthesize(count)
        return time.process_time() - start

    with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):  # its progress bar
        seconds_for(1)  # loads the rest of torch
        return Peer(f"plenoptic {plenoptic.__version__}, {steps} steps", seconds_for(steps), is_quoted=False)
