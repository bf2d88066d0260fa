"""The three questionnaires, and the order in which one participant meets their questions."""

import itertools
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, get_args

from simfw.compute.random import random_stream
from simfw.parameters import InputError

Questionnaire = Literal["paired", "rating", "ranking"]
QUESTIONNAIRES: tuple[Questionnaire, ...] = get_args(Questionnaire)
TITLES = {"paired": "Paired comparison", "rating": "Rating", "ranking": "Ranking"}
RATINGS = {-2: "−−", -1: "−", 0: "0", 1: "+", 2: "++"}
PRACTICE_QUESTIONS = 3


class Question(NamedTuple):
    questionnaire: Questionnaire
    image: str
    methods: tuple[str, ...]  # as placed on the page
    practice: bool = False

    def check(self, values: Sequence[float]) -> None:
        """An answer has a value per patch: 1 for the chosen one and 0 for the other, a rating, or the ranks."""
        count = len(self.methods)
        if self.questionnaire == "paired" and sorted(values) != [0, 1]:
            raise InputError("a paired choice must be 1 or 0")
        if self.questionnaire == "rating" and not (len(values) == 1 and values[0] in RATINGS):
            raise InputError("a rating must be −2, −1, 0, 1 or 2")
        if self.questionnaire == "ranking" and sorted(values) != list(range(1, count + 1)):
            raise InputError(f"a ranking must use each rank from 1 to {count} once")


def schedule(
    images: Sequence[str],
    methods: Sequence[str],
    seed: int,
    participant: int,
    questionnaires: Collection[Questionnaire] = QUESTIONNAIRES,
) -> list[Question]:
    """Every question, in an order and placement that depend on nothing but the seed and the participant's number."""
    questions = []
    for name, patches in zip(QUESTIONNAIRES, (2, 1, len(methods)), strict=True):
        if name not in questionnaires:
            continue
        random = random_stream(f"study {name}", seed, participant)
        part = [
            Question(name, image, tuple(shown[k] for k in random.permutation(patches)))
            for image in images
            for shown in itertools.combinations(methods, patches)
        ]
        part = [part[k] for k in random.permutation(len(part))]
        practice = part[:PRACTICE_QUESTIONS] if name == "paired" else []
        questions += [question._replace(practice=True) for question in practice] + part[len(practice) :] + practice
    return questions
