"""Answers as CSV: a row for each choice, each rating and each ranked patch."""

import csv
import io
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from simfw.formats.tables import read_table
from simfw.parameters import InputError, about
from simfw.report.table import csv_rows
from simfw.study.questions import QUESTIONNAIRES, Question, Questionnaire
from simfw.study.responses import Answer, Participant, Responses

FORMAT_VERSION = 1

_VALUE_COLUMNS: dict[str, Questionnaire] = {"method_chosen": "paired", "rating": "rating", "rank": "ranking"}
_COLUMNS = (
    "participant", "question", "practice", "image", "method", "other_method", *_VALUE_COLUMNS,
    "answered_at", "seconds", *Participant._fields, "simulated", "format_version",
)  # fmt: skip
_PWCMP_NAMES = {
    "observer": "participant",
    "scene": "image",
    "condition_a": "method",
    "condition_b": "other_method",
    "is_a_selected": "method_chosen",
}
_GUARD = re.compile(r"^'(?=\s*[-+=@＝＋－＠])")  # what ``csv_rows`` put before a formula
_NAME_COLUMNS = ("participant", "image", "method", "other_method")
_MISSING = ("NA", "NaN")  # as R and MATLAB write an empty cell
_TRUTH = {"true": 1, "yes": 1, "false": 0, "no": 0, "": 0}


def to_csv(responses: Responses) -> bytes:
    rows: list[tuple[object, ...]] = [_COLUMNS]
    for name, (questionnaire, image, methods, practice), values, number, moment, seconds in responses.answers:
        *background, unfinished = responses.participants[name]
        other = methods[1] if questionnaire == "paired" else None
        for method, value in zip(methods[:1] if other else methods, values, strict=False):
            cells = [value if kind == questionnaire else None for kind in _VALUE_COLUMNS.values()]
            asked = (name, number, int(practice), image, method, other, *cells, moment, seconds)
            rows.append((*asked, *background, " ".join(unfinished), int(responses.simulated), FORMAT_VERSION))
    text = io.StringIO()
    # Quoted, so that a semicolon in a name splits nothing in spreadsheets that take it for a delimiter.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
        csv_rows(["" if cell is None else str(cell) for cell in row] for row in rows)
    )
    return text.getvalue().encode("utf-8-sig")  # the byte-order mark makes spreadsheets read it as UTF-8


def read_csv(path: str | Path) -> Responses:
    """What ``to_csv`` wrote; any table with participant, image, method and an answer; or pwcmp's paired choices."""
    path = Path(path).expanduser()
    with about(path):
        return _responses(_records(path))


def _column(cell: str) -> str:
    name = _plain(cell.replace("-", " ")).replace(" ", "_")
    return _PWCMP_NAMES.get(name, name)


def _records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its line number."""
    table = read_table(path, lambda cells: {"participant", "method"} <= set(map(_column, cells)))
    if table.header is None:
        raise InputError("it has no header with the columns participant and method")
    header = list(map(_column, table.header))
    if twice := [name for name in _COLUMNS if header.count(name) > 1]:
        raise InputError(f"it has the column {twice[0]} twice")
    if "image" not in header or _VALUE_COLUMNS.keys().isdisjoint(header):
        raise InputError(f"it needs the column image, and one of {', '.join(_VALUE_COLUMNS)}")
    for line, cells in table.rows:
        if len(cells) > len(header):
            raise InputError(f"line {line} has {len(cells)} values, and the header {len(header)}")
        row = defaultdict[str, str](str)
        for column, cell in zip(header, cells, strict=False):
            if cell not in _MISSING or column in _NAME_COLUMNS:
                row[column] = unicodedata.normalize("NFC", _GUARD.sub("", cell) if cell.startswith("'") else cell)
        yield line, row


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _number(row: dict[str, str], column: str, lowest: float = 0) -> float | None:
    if not (cell := row[column]):
        return None
    try:
        value = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if not lowest <= value < math.inf:
        raise InputError(f"{column} is {cell!r:.40}, not a number" + (" from 0 up" if lowest == 0 else ""))
    return value


def _whole(row: dict[str, str], column: str) -> int | None:
    if (value := _number(row, column, -1e9)) is not None and value % 1:
        raise InputError(f"{column} is {row[column]!r:.40}, not a whole number")
    return None if value is None else int(value)


def _flag(row: dict[str, str], column: str) -> bool:
    cell = row[column].casefold()
    if (value := _TRUTH[cell] if cell in _TRUTH else _number(row, column)) not in (0, 1):
        raise InputError(f"{column} is {row[column]!r:.40}, not 1 or 0")
    return value == 1


def _participant(row: dict[str, str]) -> Participant:
    unfinished = row["unfinished"].casefold().split()
    if not set(unfinished) <= set(QUESTIONNAIRES):
        raise InputError(f"unfinished is {row['unfinished']!r:.40}, not a list from {' '.join(QUESTIONNAIRES)}")
    return Participant(
        _plain(row["gender"]),
        _plain(row["specialization"]),
        row["specialization_detail"],
        _plain(row["lifetime_scans"]),
        _number(row, "scans_per_week"),
        tuple(name for name in QUESTIONNAIRES if name in unfinished),
    )


def _answer(row: dict[str, str]) -> Answer:
    """Of a ranking, only this row's patch."""
    if len(filled := [column for column in _VALUE_COLUMNS if row[column]]) != 1:
        raise InputError(f"exactly one of {', '.join(_VALUE_COLUMNS)} must have a value")
    questionnaire = _VALUE_COLUMNS[filled[0]]
    shown = ("method", "other_method") if questionnaire == "paired" else ("method",)
    if empty := [column for column in ("participant", "image", *shown) if not row[column]]:
        raise InputError(f"{empty[0]} is empty")
    question = Question(questionnaire, row["image"], tuple(row[column] for column in shown), _flag(row, "practice"))
    if questionnaire == "paired":
        if row["method"] == row["other_method"]:
            raise InputError(f"{row['method']!r:.40} is compared with itself")
        values: tuple[int, ...] = (1, 0) if _flag(row, "method_chosen") else (0, 1)
    else:
        values = (_whole(row, filled[0]) or 0,)
    return Answer(
        row["participant"], question, values, _whole(row, "question"), row["answered_at"], _number(row, "seconds")
    )


def _responses(records: Iterator[tuple[int, dict[str, str]]]) -> Responses:
    participants: dict[str, Participant] = {}
    answers: dict[object, tuple[int, Answer]] = {}  # each with its first line
    spellings: dict[tuple[str, str], str] = {}
    simulated = set()
    for line, row in records:
        with about(f"line {line}"):
            if (version := _whole(row, "format_version") or 0) > FORMAT_VERSION:
                raise InputError(f"its format version {version} is newer than this simfw's {FORMAT_VERSION}")
            answer, person = _answer(row), _participant(row)
            _check_spelling(answer, spellings)
            participants[answer.participant] = _merged(participants.get(answer.participant, person), person)
            simulated.add(_flag(row, "simulated"))
            _add(answers, line, answer)
    if len(simulated) > 1:
        raise InputError("it mixes simulated answers with those of people")
    for line, answer in answers.values():
        with about(f"line {line}"):
            answer.question.check(answer.values)
    return Responses(participants, [answer for _, answer in answers.values()], True in simulated)


def _check_spelling(answer: Answer, spellings: dict[tuple[str, str], str]) -> None:
    names = [("participant", answer.participant), ("image", answer.question.image)]
    for kind, name in names + [("method", method) for method in answer.question.methods]:
        if "\N{REPLACEMENT CHARACTER}" in name:  # Jörg and Jürg would become one
            raise InputError("it is not UTF-8 text; save it as CSV UTF-8")
        if (first := spellings.setdefault((kind, _plain(name)), name)) != name:
            raise InputError(f"the {kind} {name!r:.40} was {first!r:.40} before; use one spelling")


def _add(answers: dict[object, tuple[int, Answer]], line: int, answer: Answer) -> None:
    """Joins a ranking's rows. Choices and ratings may be repeated, unless they have the same question number."""
    question = answer.question
    key: tuple[object, ...] = (answer.participant, question.questionnaire, question.image, answer.number)
    if question.questionnaire != "ranking":
        key += (line if answer.number is None else question.methods,)
    if key in answers:
        line, earlier = answers[key]
        if question.methods[0] in earlier.question.methods:
            raise InputError(f"it repeats the answer that begins on line {line}")
        joined = question._replace(methods=earlier.question.methods + question.methods)
        answer = earlier._replace(question=joined, values=earlier.values + answer.values)
    answers[key] = line, answer


def _merged(known: Participant, new: Participant) -> Participant:
    """People often fill in the background on a participant's first row only."""
    changes: dict[str, Any] = {}
    for field, before, now in zip(Participant._fields, known, new, strict=True):
        if now != before and now not in ("", None, ()):
            if before not in ("", None, ()):
                raise InputError(f"this participant's {field} is {now!r:.40} here, and was {before!r:.40} before")
            changes[field] = now
    return known._replace(**changes) if changes else known
