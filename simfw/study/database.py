"""A study as one SQLite file: its images, its participants, their questions and their answers."""

import json
import secrets
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field

from simfw.parameters import InputError, Parameters, Seed
from simfw.study.background import Background
from simfw.study.questions import QUESTIONNAIRES, Question, Questionnaire, schedule
from simfw.study.responses import Answer, Participant, Responses
from simfw.study.stimuli import Stimuli, Stimulus, from_png, to_png

SCHEMA_VERSION = 1
MOST_PARTICIPANTS = 2000
MOST_QUESTIONS = 3000  # for one participant; at five seconds each, more than four hours

_APPLICATION_ID = int.from_bytes(b"sfws")
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
CREATE TABLE study (design TEXT NOT NULL, organiser_token TEXT NOT NULL);
CREATE TABLE images (name TEXT PRIMARY KEY, circle TEXT NOT NULL, reference BLOB NOT NULL, exemplar BLOB NOT NULL);
CREATE TABLE patches (image TEXT REFERENCES images, method TEXT, patch BLOB NOT NULL, PRIMARY KEY (image, method));
CREATE TABLE participants (participant INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE, background TEXT);
CREATE TABLE questions (
    participant INTEGER REFERENCES participants, number INTEGER, questionnaire TEXT NOT NULL,
    image TEXT NOT NULL REFERENCES images, methods TEXT NOT NULL, practice INTEGER NOT NULL,
    PRIMARY KEY (participant, number)
) WITHOUT ROWID;
CREATE TABLE answers (
    participant INTEGER, number INTEGER, answer TEXT NOT NULL, answered_at TEXT NOT NULL, seconds REAL NOT NULL,
    PRIMARY KEY (participant, number), FOREIGN KEY (participant, number) REFERENCES questions
) WITHOUT ROWID;
"""


class Design(Parameters):
    title: Annotated[str, Field(min_length=1, max_length=200)] = "Ultrasound image study"
    aim: Annotated[str, Field(min_length=1, max_length=200)] | None = None  # ends "Select the patch that best …"
    questionnaires: Annotated[tuple[Questionnaire, ...], Field(min_length=1)] = QUESTIONNAIRES
    seed: Seed = 0
    simulated: bool = False


class Progress(NamedTuple):
    participant: int
    token: str
    background: Background | None
    answered: int  # always the first so many questions
    last_answered_at: str | None

    @property
    def name(self) -> str:
        return f"P{self.participant:03}"

    def link(self, url: str) -> str:
        return f"{url.rstrip('/')}/p/{self.token}"


def is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


class Database:
    """Safe to share between threads, and to open from several processes."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        if not self.path.is_file() or not is_database(self.path):
            raise InputError(f"{self.path} is not a study; 'python -m simfw study create' makes one")
        self._connection, self._lock = _connect(self.path), threading.Lock()
        try:
            [(application, version)] = self._query("SELECT * FROM pragma_application_id, pragma_user_version")
            if application != _APPLICATION_ID:
                raise InputError(f"{self.path} is a database, but not a study")
            if version > SCHEMA_VERSION:
                raise InputError(f"{self.path} has schema version {version}, newer than this simfw's {SCHEMA_VERSION}")
            [(design, self.organiser_token)] = self._query("SELECT design, organiser_token FROM study")
            self.design = Design.model_validate_json(design)
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(cls, path: str | Path, stimuli: Stimuli, participants: int, design: Design | None = None) -> Self:
        path, design = Path(path).expanduser(), design or Design()
        _check_count(participants, 0)
        if (questions := len(_schedule(design, stimuli, 0))) > MOST_QUESTIONS:
            raise InputError(
                f"each participant would get {questions:,} questions, and the limit is {MOST_QUESTIONS:,}; "
                "use fewer images, methods or questionnaires"
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.touch(0o600, exist_ok=False)  # it holds every link and every answer
        except FileExistsError:
            raise InputError(f"{path} exists already, and may hold answers; choose another name") from None
        connection = _connect(path)
        try:
            connection.executescript(f"BEGIN; {_SCHEMA}")
            connection.execute("INSERT INTO study VALUES (?, ?)", (design.model_dump_json(), _token()))
            for name, (reference, circle, exemplar, patches) in stimuli.images.items():
                row = (name, json.dumps(circle), to_png(reference), to_png(exemplar))
                connection.execute("INSERT INTO images VALUES (?, ?, ?, ?)", row)
                rows = [(name, method, to_png(patch)) for method, patch in patches.items()]
                connection.executemany("INSERT INTO patches VALUES (?, ?, ?)", rows)
            _add_participants(connection, design, stimuli, range(1, participants + 1))
            connection.commit()
        except BaseException:
            connection.close()
            path.unlink()
            raise
        connection.close()
        return cls(path)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def stimuli(self) -> Stimuli:
        patches = defaultdict[str, dict[str, Any]](dict)
        for image, method, patch in self._query("SELECT image, method, patch FROM patches ORDER BY rowid"):
            patches[image][method] = from_png(patch)
        images = self._query("SELECT name, circle, reference, exemplar FROM images ORDER BY rowid")
        return Stimuli(
            {
                name: Stimulus(from_png(reference), json.loads(circle), from_png(exemplar), patches[name])
                for name, circle, reference, exemplar in images
            }
        )

    @cached_property
    def parts(self) -> dict[Questionnaire, range]:
        """The numbers of each questionnaire's questions, which are the same for every participant."""
        ends = (
            "SELECT questionnaire, min(number), max(number) FROM questions WHERE participant = 1 GROUP BY 1 ORDER BY 2"
        )
        return {name: range(first, last + 1) for name, first, last in self._query(ends)}

    @property
    def length(self) -> int:
        return sum(map(len, self.parts.values()))

    def organiser_link(self, url: str) -> str:
        return f"{url.rstrip('/')}/organiser/{self.organiser_token}"

    def invite(self, count: int) -> list[Progress]:
        """Add participants, also while the study is being served."""
        if self.design.simulated:
            raise InputError(f"{self.path} holds simulated answers; create another study for people")
        stimuli = self.stimuli
        with self._transaction("IMMEDIATE") as connection:
            [(present,)] = connection.execute("SELECT count(*) FROM participants")
            _check_count(count, present)
            _add_participants(connection, self.design, stimuli, range(present + 1, present + count + 1))
        return self.everyone()[present : present + count]

    def everyone(self) -> list[Progress]:
        return self._progress("ORDER BY participant")

    def find(self, token: str) -> Progress | None:
        return next(iter(self._progress("WHERE token = ?", token)), None)

    def question(self, participant: int, number: int) -> Question | None:
        rows = self._query(
            "SELECT questionnaire, image, methods, practice FROM questions WHERE participant = ? AND number = ?",
            participant,
            number,
        )
        return _question(*rows[0]) if rows else None

    def save_background(self, participant: int, background: Background) -> None:
        """The first one stands."""
        self._query(
            "UPDATE participants SET background = ? WHERE participant = ? AND background IS NULL",
            background.model_dump_json(),
            participant,
        )

    def save_answers(self, participant: int, first: int, answers: Sequence[tuple[Sequence[int], float]]) -> None:
        """(values, seconds) for the questions from ``first`` on. On the disk when this returns; first answers stand."""
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        rows = [(participant, k, json.dumps(values), now, took) for k, (values, took) in enumerate(answers, first)]
        with self._transaction("IMMEDIATE") as connection:
            connection.executemany("INSERT INTO answers VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", rows)

    def responses(self) -> Responses:
        rows = self._query(
            "SELECT participant, number, answer, answered_at, seconds, questionnaire, image, methods, practice "
            "FROM answers JOIN questions USING (participant, number) ORDER BY participant, number"
        )
        # Counted from these rows, since a server may be adding others.
        answered = {participant: number for participant, number, *_ in rows}
        people = {person.participant: person for person in self.everyone()}
        participants = {
            person.name: Participant(
                **person.background.model_dump(),
                unfinished=tuple(name for name, numbers in self.parts.items() if answered[key] < numbers[-1]),
            )
            for key, person in people.items()
            if key in answered and person.background
        }
        answers = [
            Answer(people[participant].name, _question(*question), tuple(json.loads(values)), number, moment, seconds)
            for participant, number, values, moment, seconds, *question in rows
        ]
        return Responses(participants, answers, self.design.simulated)

    def _progress(self, clause: str, *values: object) -> list[Progress]:
        last = "FROM answers WHERE answers.participant = participants.participant ORDER BY number DESC LIMIT 1"
        rows = self._query(
            f"SELECT participant, token, background, (SELECT number {last}), (SELECT answered_at {last}) "
            f"FROM participants {clause}",
            *values,
        )
        return [
            Progress(participant, token, background and Background.model_validate_json(background), number or 0, moment)
            for participant, token, background, number, moment in rows
        ]

    def _query(self, statement: str, *values: object) -> list[Any]:
        with self._transaction("DEFERRED") as connection:
            return connection.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._connection:
                self._connection.execute(f"BEGIN {kind}")
                yield self._connection
        except sqlite3.DatabaseError as error:  # damaged, locked, read-only, or on a full disk
            raise OSError(f"{self.path}: {error}") from error


def _connect(path: Path) -> sqlite3.Connection:
    # No write-ahead log: after a crash it would hold answers that a copy of this file lacks.
    connection = sqlite3.connect(path, timeout=20, isolation_level=None, check_same_thread=False)
    try:
        connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON;")
    except sqlite3.DatabaseError as error:
        connection.close()
        raise OSError(f"{path}: {error}") from error
    return connection


def _token() -> str:
    return secrets.token_hex(16)  # never from the seed, which a paper may publish


def _check_count(count: int, present: int) -> None:
    if not 1 <= count <= MOST_PARTICIPANTS - present:
        raise InputError(f"participants: must be between 1 and {MOST_PARTICIPANTS - present:,}, not {count:,}")


def _schedule(design: Design, stimuli: Stimuli, participant: int) -> list[Question]:
    return schedule(list(stimuli.images), stimuli.methods, design.seed, participant, design.questionnaires)


def _add_participants(connection: sqlite3.Connection, design: Design, stimuli: Stimuli, numbers: range) -> None:
    """Their questions are stored, so that no later NumPy can shuffle a running study."""
    for participant in numbers:
        connection.execute("INSERT INTO participants VALUES (?, ?, NULL)", (participant, _token()))
        rows = [
            (participant, number, questionnaire, image, json.dumps(methods), practice)
            for number, (questionnaire, image, methods, practice) in enumerate(
                _schedule(design, stimuli, participant), start=1
            )
        ]
        connection.executemany("INSERT INTO questions VALUES (?, ?, ?, ?, ?, ?)", rows)


def _question(questionnaire: Questionnaire, image: str, methods: str, practice: int) -> Question:
    return Question(questionnaire, image, tuple(json.loads(methods)), bool(practice))
