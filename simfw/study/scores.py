"""From answers to tables of scores, one questionnaire at a time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from simfw.compute.memory import require_memory
from simfw.parameters import Floats, InputError, Mask
from simfw.study.questions import Questionnaire
from simfw.study.responses import Responses

Unfinished = Literal["exclude", "keep_finished_parts"]


def counted(responses: Responses, unfinished: Unfinished = "exclude", exclude: Collection[str] = ()) -> Responses:
    """Without practice questions, and without any questionnaire that was left halfway."""
    if unknown := sorted(set(exclude) - responses.participants.keys()):
        raise InputError(f"exclude: there are no answers by {unknown[0]!r}")

    def counts(name: str, questionnaire: Questionnaire) -> bool:
        left = responses.participants[name].unfinished
        return name not in exclude and not (left if unfinished == "exclude" else questionnaire in left)

    answers = [
        answer
        for answer in responses.answers
        if not answer.question.practice and counts(answer.participant, answer.question.questionnaire)
    ]
    participants = {answer.participant: responses.participants[answer.participant] for answer in answers}
    return replace(responses, participants=participants, answers=answers)


def mean_of_known(values: Floats, axis: int) -> Floats:
    """Like ``np.nanmean``, but silently NaN where nothing is known."""
    known = np.isfinite(values).sum(axis)
    return np.asarray(np.nansum(values, axis) / np.where(known, known, np.nan))


@dataclass(frozen=True)
class Tally:
    """A score is the share of comparisons won, the rating from −2 to 2, or the rank, with 1 the best."""

    questionnaire: Questionnaire
    patch_scores: Floats  # (participant, image, method); NaN where not asked
    scores: Floats  # (participant, method)
    wins: Floats  # (participant, image, method, beaten method); from ratings and ranks too, without ties
    is_balanced: bool  # all who took part judged every patch equally often

    @property
    def sign(self) -> int:
        """Times this, a higher score is a better one."""
        return -1 if self.questionnaire == "ranking" else 1

    @property
    def complete(self) -> Mask:
        """The participants with a score for every method."""
        return np.asarray(np.isfinite(self.scores).all(1))


def tally(responses: Responses, questionnaire: Questionnaire, images: Sequence[str], methods: Sequence[str]) -> Tally:
    person, picture, column = (
        {name: k for k, name in enumerate(names)} for names in (responses.participants, images, methods)
    )
    shape = (len(person), len(images), len(methods))
    require_memory(64.0 * np.prod(shape, dtype=float) * len(methods), "these participants, images and methods")
    totals, counts, wins = np.zeros(shape), np.zeros(shape), np.zeros((*shape, len(methods)))
    for name, question, values, *_ in responses.answers:
        if question.questionnaire != questionnaire:
            continue
        page, shown = (person[name], picture[question.image]), [column[method] for method in question.methods]
        if questionnaire == "ranking" and len(shown) < len(methods):
            raise InputError(f"{name!r:.40} ranked only {len(shown)} of {len(methods)} methods for {question.image!r}")
        for method, value in zip(shown, values, strict=True):
            totals[*page, method] += value
            counts[*page, method] += 1
        if questionnaire == "paired":
            wins[*page, shown[values[1]], shown[values[0]]] += 1

    asked = counts[counts.any((1, 2))]
    if questionnaire == "paired":
        patch_scores, scores = _share_won(wins), _share_won(wins.sum(1))
    else:
        patch_scores = totals / np.where(counts, counts, np.nan)
        scores = mean_of_known(patch_scores, 1)
        merit = -patch_scores if questionnaire == "ranking" else patch_scores
        wins = (merit[..., None] > merit[..., None, :]).astype(float)
    return Tally(questionnaire, patch_scores, scores, wins, bool((asked == asked.max(initial=0)).all()))


def _share_won(wins: Floats) -> Floats:
    """Each opponent weighs the same, however often it was met."""
    met = wins + wins.swapaxes(-1, -2)
    return mean_of_known(wins / np.where(met, met, np.nan), -1)
