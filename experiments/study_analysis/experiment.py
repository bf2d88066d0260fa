"""The way from the answers to the results."""

from pathlib import Path

from simfw.parameters import InputError
from simfw.runs.folder import RunFolder
from simfw.study.answer_table import read_csv
from simfw.study.database import Database, is_database
from simfw.study.responses import Responses
from simfw.study.scores import counted
from simfw.study.stimuli import Stimuli, read_stimuli

from .settings import Realism, Settings

MOST_METHODS = 26


def _read(settings: Settings) -> tuple[Responses, Stimuli | None]:
    path = Path(settings.answers).expanduser()
    if not path.is_file():
        raise InputError(f"answers: there is no file {path}")
    if settings.images and not settings.realism:
        raise InputError("images: they serve only the predictor, which realism=null leaves out")
    if not is_database(path):
        return read_csv(path), read_stimuli(settings.images) if settings.images else None
    if settings.images:
        raise InputError(f"images: {path} holds the images that were shown, so leave this out")
    with Database(path) as database:
        return database.responses(), database.stimuli


def run(settings: Settings, folder: RunFolder) -> None:
    everything, stimuli = _read(settings)
    responses = counted(everything, settings.unfinished, settings.exclude)
    if not responses.answers:
        unfinished = sum(bool(person.unfinished) for person in everything.participants.values())
        hint = f"; {unfinished} have begun, and unfinished=keep_finished_parts counts the questionnaires they completed"
        raise InputError(
            "answers: no participant who counts has finished"
            + hint * bool(unfinished and settings.unfinished == "exclude")
        )
    images = sorted({answer.question.image for answer in responses.answers})
    methods = sorted({method for answer in responses.answers for method in answer.question.methods})
    if not 2 <= len(methods) <= MOST_METHODS:
        raise InputError(f"answers: they must compare 2 to {MOST_METHODS} methods, not {len(methods)}")
    if settings.favourite not in (None, *methods):
        raise InputError(f"favourite: {settings.favourite!r} is none of {', '.join(methods)}")

    from . import realism, report, statistics  # slow to import

    results = statistics.analyse(responses, images, methods, settings)
    model, obstacle = None, "realism=null leaves it out"
    if settings.realism and not (obstacle := realism.obstacle(results, stimuli)):
        assert stimuli is not None
        predictions, model = realism.analyse(results, stimuli, settings.realism, responses.simulated)
        results = results.merge(predictions, join="exact", compat="equals")
    elif settings.images or settings.realism not in (None, Realism()):
        raise InputError(f"realism: there can be no predictor, since {obstacle}")
    report.publish(settings, everything, results, model, obstacle, folder)
