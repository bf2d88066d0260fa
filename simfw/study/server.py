"""The pages of a study. Only a POST changes anything, and sending one twice changes nothing more."""

import secrets
import sys
import time
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Annotated, Any
from urllib.parse import parse_qsl

import jinja2
from fastapi import FastAPI, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BeforeValidator, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from simfw.parameters import InputError, Parameters, describe
from simfw.study import background
from simfw.study.answer_table import to_csv
from simfw.study.database import MOST_QUESTIONS, Database, Progress
from simfw.study.questions import RATINGS, TITLES
from simfw.study.stimuli import to_png

LARGEST_POST = 4096  # bytes

_HEADERS = {
    "Cache-Control": "no-store",  # so that Back shows the present question, and a shared browser keeps nothing
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # the address is the password
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
_KEPT = {"Cache-Control": "private, max-age=3600"}
_STATIC = {"study.css": "text/css", "study.js": "text/javascript", "icon.svg": "image/svg+xml"}


class _Posted(Parameters):
    question: Annotated[int, Field(ge=1, le=MOST_QUESTIONS)]
    shown: Annotated[float, Field(ge=1e9, le=1e10)]  # the server's clock when it sent the page
    answer: Annotated[list[int], BeforeValidator(str.split)]


def create_app(database: Database, url: str | None = None) -> FastAPI:
    """``url`` is the address in the links that the organiser's page lists; by default, that page's own."""
    app = FastAPI(openapi_url=None)
    design, stimuli, parts, length = database.design, database.stimuli, database.parts, database.length
    images = list(stimuli.images)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("simfw.study"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
    )
    templates.globals.update(
        design=design, parts=parts, length=length, titles=TITLES, ratings=RATINGS, choices=background
    )

    def page(template: str, status: int = 200, **values: Any) -> Response:
        return _respond(templates.get_template(f"{template}.html.jinja").render(values), "text/html", status=status)

    def participant(token: str) -> Progress:
        if (person := database.find(token)) is None:
            raise HTTPException(404)
        return person

    def require_organiser(token: str) -> None:
        if not secrets.compare_digest(token.encode(), database.organiser_token.encode()):
            raise HTTPException(404)

    @cache
    def reference_png(image: str) -> bytes:
        return to_png(stimuli.images[image].reference)

    @app.get("/p/{token}")
    def next_page(token: str, begin: str = "") -> Response:
        person = participant(token)
        if person.background is None:
            return page("background", typed={}, problem=None)
        number = person.answered + 1
        if (question := database.question(person.participant, number)) is None:
            return page("finished", answered=length)
        stimulus = stimuli.images[question.image]
        return page(
            "introduction" if number == parts[question.questionnaire][0] and begin != str(number) else "question",
            token=token,
            number=number,
            answered=person.answered,
            questionnaire=question.questionnaire,
            practice=question.practice,
            patches=len(question.methods),  # the templates never see a method's or an image's name
            image=images.index(question.image),
            reference_shape=stimulus.reference.shape,
            patch_shape=stimulus.patches[question.methods[0]].shape,
            circle=stimulus.circle,
            shown=f"{time.time():.3f}",
        )

    def accept(person: Progress, form: dict[str, str]) -> None:
        if "question" not in form:
            database.save_background(person.participant, background.Background.model_validate(form))
            return
        posted = _Posted.model_validate(form)
        question = database.question(person.participant, posted.question)
        if question is None or person.background is None or posted.question > person.answered + 1:
            raise HTTPException(409, "That question has not been asked yet.")
        question.check(posted.answer)
        seconds = round(max(time.time() - posted.shown, 0), 3)
        database.save_answers(person.participant, posted.question, [(posted.answer, seconds)])

    @app.post("/p/{token}")
    async def post(token: str, request: Request) -> Response:
        person = await run_in_threadpool(participant, token)
        form = await _read_form(request)
        try:
            await run_in_threadpool(accept, person, form)
        except (ValidationError, InputError) as error:
            problem = describe(error, form).replace("_", " ") if isinstance(error, ValidationError) else str(error)
            if person.background is None:
                return page("background", 400, typed=form, problem=problem)
            raise HTTPException(400, f"That answer was not saved: {problem}.") from error
        return _respond("", status=303, headers={"Location": token})

    @app.get("/p/{token}/reference/{image}.png")
    def reference(token: str, image: Annotated[int, Path(ge=0, lt=len(images))]) -> Response:
        participant(token)
        return _respond(reference_png(images[image]), "image/png", headers=_KEPT)

    @app.get("/p/{token}/patch/{number}/{place}.png")
    def patch(token: str, number: Annotated[int, Path(ge=1, le=length)], place: Annotated[int, Path(ge=0)]) -> Response:
        question = database.question(participant(token).participant, number)
        if question is None or place >= len(question.methods):
            raise HTTPException(404)
        # Uncompressed, since a smooth method's files would be the small ones.
        return _respond(to_png(stimuli.images[question.image].patches[question.methods[place]], 0), "image/png")

    @app.get("/organiser/{token}")
    def overview(token: str, request: Request) -> Response:
        require_organiser(token)
        people = [(person, person.link(url or str(request.base_url))) for person in database.everyone()]
        return page("organiser", token=token, people=people, images=len(images), methods=stimuli.methods)

    @app.get("/organiser/{token}/answers.csv")
    def export(token: str) -> Response:
        require_organiser(token)
        name = "simulated_answers.csv" if design.simulated else "answers.csv"
        attachment = {"Content-Disposition": f'attachment; filename="{name}"'}
        return _respond(to_csv(database.responses()), "text/csv", headers=attachment)

    @app.get("/static/{name}")
    def static(name: str) -> Response:
        if name not in _STATIC:
            raise HTTPException(404)
        return _respond(files("simfw.study").joinpath("static", name).read_bytes(), _STATIC[name], headers=_KEPT)

    @app.exception_handler(HTTPException)
    @app.exception_handler(RequestValidationError)
    def refusal(_: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException) and error.status_code != 404:
            return page("problem", error.status_code, problem=error.detail)
        return _respond("There is no such page. Please check that you have the whole link.", status=404)

    @app.exception_handler(OSError)
    def failure(_: Request, error: OSError) -> Response:
        print(f"error: {error}", file=sys.stderr)
        return page("problem", 503, problem="The study cannot save or read answers just now. Please try again later.")

    return app


def _respond(
    content: str | bytes, kind: str = "text/plain", *, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(content, status, {**_HEADERS, **(headers or {})}, kind)


async def _read_form(request: Request) -> dict[str, str]:
    """Stops reading at the limit. The values of a repeated ``answer`` are joined by spaces."""
    if request.headers.get("content-type", "").partition(";")[0] != "application/x-www-form-urlencoded":
        raise HTTPException(415, "Only this study's own forms are accepted.")
    body = b""
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_POST:
                raise HTTPException(413, "That is more than any of this study's forms holds.")
        fields = parse_qsl(body.decode(), keep_blank_values=True, strict_parsing=True, errors="strict")
    except (ValueError, ClientDisconnect) as error:
        raise HTTPException(400, "The form arrived damaged.") from error
    form: dict[str, str] = {}
    for key, value in fields:
        if key in form and key != "answer":
            raise HTTPException(400, "The form has a field twice.")
        form[key] = f"{form[key]} {value}" if key in form else value
    return form
