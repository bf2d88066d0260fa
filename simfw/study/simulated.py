"""Simulated raters, for trying out the analysis. They are a toy, and no model of human judgement."""

from pathlib import Path

import numpy as np

from simfw.compute.random import random_stream
from simfw.parameters import Floats
from simfw.study.background import LIFETIME_SCANS, SPECIALIZATIONS, Background
from simfw.study.database import Database, Design
from simfw.study.stimuli import Pixels, Stimuli

_TASTE, _NOISE = 0.3, 0.8  # of a rater's liking for a method, and of one look; the patches' merits have the SD 1


def simulate_study(
    path: str | Path, stimuli: Stimuli, participants: int, design: Design | None = None, *, at_random: bool = False
) -> Database:
    """A new study, marked as simulated and answered in full.

    The raters like a patch whose contrast and grain are near its exemplar's or, ``at_random``, nothing in particular.
    """
    design = (design or Design()).model_copy(update={"simulated": True})
    mismatch = {
        (name, method): float(np.linalg.norm(_look(patch) - _look(stimulus.exemplar)))
        for name, stimulus in stimuli.images.items()
        for method, patch in stimulus.patches.items()
    }
    mean, spread = np.mean(list(mismatch.values())), np.std(list(mismatch.values())) or 1
    database = Database.create(path, stimuli, participants, design)
    for participant in range(1, participants + 1):
        random = random_stream("simulated rater", design.seed, participant)
        background = {
            "specialization": SPECIALIZATIONS[random.choice([0, 3, 6])],
            "specialization_detail": "simulated",
            "lifetime_scans": LIFETIME_SCANS[random.integers(len(LIFETIME_SCANS))],
            "scans_per_week": int(random.integers(50)),
        }
        database.save_background(participant, Background.model_validate(background))
        taste = dict(zip(stimuli.methods, random.normal(0, _TASTE, len(stimuli.methods)), strict=True))
        answers = []
        for number in range(1, database.length + 1):
            question = database.question(participant, number)
            assert question is not None
            seen = random.normal(0, _NOISE, len(question.methods))
            if not at_random:
                seen += [taste[m] + (mean - mismatch[question.image, m]) / spread for m in question.methods]
            ranks = 1 + (-seen).argsort().argsort()
            values = {"paired": 2 - ranks, "rating": seen.round().clip(-2, 2), "ranking": ranks}[question.questionnaire]
            answers.append((values.astype(int).tolist(), round(3 * len(seen) * random.lognormal(0, 0.4), 3)))
        database.save_answers(participant, 1, answers)
    return database


def _look(pixels: Pixels) -> Floats:
    """The logarithms of the contrast, and of the typical step between rows and between columns."""
    grey = pixels.astype(float)
    return np.log1p([grey.std(), np.diff(grey, axis=0).std(), np.diff(grey, axis=1).std()])
