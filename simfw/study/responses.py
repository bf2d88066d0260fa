"""What a study found out, wherever it was read from."""

from dataclasses import dataclass
from typing import NamedTuple

from simfw.study.questions import Question, Questionnaire


class Participant(NamedTuple):
    gender: str = ""
    specialization: str = ""
    specialization_detail: str = ""
    lifetime_scans: str = ""
    scans_per_week: float | None = None
    unfinished: tuple[Questionnaire, ...] = ()


class Answer(NamedTuple):
    participant: str
    question: Question
    values: tuple[int, ...]  # one per patch; see ``Question.check``
    number: int | None = None  # among the participant's questions, from 1
    answered_at: str = ""  # ISO 8601
    seconds: float | None = None  # since the page was sent


@dataclass(frozen=True)
class Responses:
    participants: dict[str, Participant]  # those who answered anything
    answers: list[Answer]
    simulated: bool = False
