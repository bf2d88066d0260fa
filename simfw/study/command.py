"""``python -m simfw study COMMAND ...``"""

import argparse
import csv
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn
from urllib.parse import urlsplit

from pydantic import ValidationError

from simfw.parameters import InputError, describe, require_extra
from simfw.study.questions import QUESTIONNAIRES

if TYPE_CHECKING:
    from simfw.study.database import Database, Design, Progress

_HOST, _PORT = "127.0.0.1", 8000


def main(arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)
    options.run(options)


def create(options: argparse.Namespace) -> None:
    """Make a study from a folder of references and candidates, and print its private links."""
    from simfw.study.database import Database
    from simfw.study.stimuli import read_stimuli

    design = _design(options)
    with Database.create(options.study, read_stimuli(options.folder), options.participants, design) as database:
        _print_links(options.url, database, database.everyone())
        parts = " + ".join(f"{len(numbers)} {name}" for name, numbers in database.parts.items())
        images, methods = len(database.stimuli.images), ", ".join(database.stimuli.methods)
        _tell(f"{images} images by {methods}; each participant answers {parts} questions.")
        _tell(f"Next: python -m simfw study serve {options.study}")


def serve(options: argparse.Namespace) -> None:
    """Serve a study until Ctrl-C."""
    require_extra("study", "fastapi", "uvicorn")
    import uvicorn

    from simfw.study.database import Database
    from simfw.study.server import create_app

    if not 0 <= options.port < 2**16:
        raise InputError(f"--port: must be between 0 and 65535, not {options.port}")
    with Database(options.study) as database:
        app, is_ipv6 = create_app(database, options.url), ":" in options.host
        family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
        try:
            listener = socket.create_server((options.host, options.port), family=family, backlog=1024)
        except OSError as error:
            raise InputError(f"cannot serve at {options.host}, port {options.port}: {error.strerror}") from error
        # Or the body of each page would wait 40 ms behind its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"http://{f'[{options.host}]' if is_ipv6 else options.host}:{listener.getsockname()[1]}"
        _tell(f"Serving {options.study} at {address}. Ctrl-C stops, and loses nothing.")
        _print_links(options.url or address, database, [])
        # No access log: the addresses in it would be everyone's private links.
        config = uvicorn.Config(app, access_log=False, log_level="warning", timeout_graceful_shutdown=5, ws="none")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def invite(options: argparse.Namespace) -> None:
    """Add participants to a study, and print their links."""
    from simfw.study.database import Database

    with Database(options.study) as database:
        _print_links(options.url, database, database.invite(options.participants))


def links(options: argparse.Namespace) -> None:
    """Print a study's links again."""
    from simfw.study.database import Database

    with Database(options.study) as database:
        _print_links(options.url, database, database.everyone())


def export(options: argparse.Namespace) -> None:
    """Write a study's answers to a new CSV file."""
    from simfw.study.answer_table import to_csv
    from simfw.study.database import Database

    with Database(options.study) as database:
        content = to_csv(database.responses())
    try:
        options.csv.touch(0o600, exist_ok=False)
    except FileExistsError:
        raise InputError(f"{options.csv} exists already; choose another name") from None
    options.csv.write_bytes(content)


def simulate(options: argparse.Namespace) -> None:
    """Make a study that simulated raters have answered, to try out the analysis."""
    from simfw.study.simulated import simulate_study
    from simfw.study.stimuli import read_stimuli

    design, stimuli = _design(options), read_stimuli(options.folder)
    simulate_study(options.study, stimuli, options.participants, design, at_random=options.at_random).close()
    _tell(f"{options.study} holds the answers of {options.participants} simulated raters.")
    _tell(f"Next: python -m simfw experiment=study_analysis answers={options.study}")


def score(options: argparse.Namespace) -> None:
    """Print, as CSV, the ratings that a saved realism model predicts for patches."""
    from simfw.formats.images import image_files
    from simfw.report.table import csv_rows
    from simfw.study.stimuli import read_frame
    from simfw.texture.realism import RealismModel

    model, exemplar = RealismModel.load(options.model), read_frame(options.exemplar)
    rows = [["patch", "predicted_rating", "learnt_from"]]
    for file in [file for path in options.patches for file in image_files(path)]:
        rating = model.score(exemplar, read_frame(file))
        rows.append([str(file), f"{rating:.3f}", "simulated raters" if model.simulated else "people"])
    csv.writer(sys.stdout, lineterminator="\n").writerows(csv_rows(rows))


def _design(options: argparse.Namespace) -> "Design":
    from simfw.study.database import Design

    values = {name: value for name in Design.model_fields if (value := getattr(options, name, None)) is not None}
    try:
        return Design.model_validate(values)
    except ValidationError as error:
        raise InputError(f"--{describe(error, values)}") from error


def _print_links(url: str, database: "Database", people: "list[Progress]") -> None:
    print(f"organiser\t{database.organiser_link(url)}")
    for person in people:
        print(f"{person.name}\t{person.link(url)}")
    sys.stdout.flush()


def _tell(text: str) -> None:
    """Beside the links, so that those can go to a file."""
    print(text, file=sys.stderr)


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.fragment:
        raise argparse.ArgumentTypeError(f"must be like https://example.org/study, not {text!r}")
    return text


def _path(text: str) -> Path:
    return Path(text).expanduser()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="python -m simfw study", description="A perceptual study in the browser.")
    choices = parser.add_subparsers(required=True, metavar="COMMAND")
    commands = {}
    for run in (create, serve, invite, links, export, simulate, score):
        commands[run] = choices.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        commands[run].set_defaults(run=run)

    for run in (create, simulate):
        add = commands[run].add_argument
        add("folder", type=_path, help="a texture_synthesis run, or any folder with references/ and candidates/METHOD/")
        add("--participants", type=int, default=20, metavar="N", help="default: 20")
        add("--seed", type=int, help="of the order and the placement; default: 0")
        add("--questionnaires", nargs="+", choices=QUESTIONNAIRES, help="default: all three")
    for run in (create, serve, invite, links, export, simulate):
        commands[run].add_argument("study", type=_path, help="the study's one file, such as study.sqlite")
    for run in (create, serve, invite, links):
        default = None if run is serve else f"http://{_HOST}:{_PORT}"
        commands[run].add_argument("--url", type=_url, default=default, help="where participants reach the server")

    commands[create].add_argument("--title", help="at the top of the pages")
    commands[create].add_argument("--aim", help='ends "Select the patch that best ...", such as "shows the cyst"')
    commands[serve].add_argument("--host", default=_HOST, help=f"default: {_HOST}, which only this computer reaches")
    commands[serve].add_argument("--port", type=int, default=_PORT, help=f"default: {_PORT}")
    commands[invite].add_argument("--participants", type=int, default=1, metavar="N", help="default: 1")
    commands[export].add_argument("csv", type=_path)
    commands[simulate].add_argument("--at-random", action="store_true", help="the raters ignore the images")
    commands[score].add_argument("model", type=_path, help="the realism.npz of a study_analysis run")
    commands[score].add_argument("exemplar", type=_path)
    commands[score].add_argument("patches", type=_path, nargs="+", help="images, or folders of them")
    return parser
