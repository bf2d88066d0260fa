"""``python -m simfw experiment=NAME [KEY=VALUE ...]``, or ``python -m simfw COMMAND ...``"""

import importlib
import sys

from simfw.runs.errors import one_line_errors

COMMANDS = {
    "plot": "simfw.runs.sweeps.plot",
    "rerun": "simfw.runs.rerun",
    "resume": "simfw.runs.sweeps.resume",
    "store": "simfw.runs.store.command",
    "study": "simfw.study.command",
}
"""What is not an experiment. Each module has ``main(arguments)``."""


def main(arguments: list[str]) -> None:
    with one_line_errors():
        if arguments and arguments[0] in COMMANDS:
            importlib.import_module(COMMANDS[arguments[0]]).main(arguments[1:])
        else:
            importlib.import_module("simfw.runs.command").main(arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
