"""From a folder to a study: its questions, its file and its commands."""

import itertools
import shutil
import socket
import sqlite3
import sys
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from simfw.parameters import InputError
from simfw.study.command import main
from simfw.study.database import Database
from simfw.study.questions import schedule
from simfw.study.stimuli import read_stimuli

IMAGES, METHODS = [f"image{k}" for k in range(11)], list("abcd")


def test_the_papers_numbers_of_questions():
    names = [question.questionnaire for question in schedule(IMAGES, METHODS, 0, 1)]
    assert names == ["paired"] * 69 + ["rating"] * 44 + ["ranking"] * 11


@given(st.integers(1, 5), st.integers(2, 6), st.integers(0, 2**40))
def test_everything_counts_once_and_practice_comes_back_at_the_end(images, methods, seed):
    images, methods = IMAGES[:images], list("abcdef")[:methods]
    questions = schedule(images, methods, seed, 1)
    for name, size in (("paired", 2), ("rating", 1), ("ranking", len(methods))):
        asked = [(q.image, tuple(sorted(q.methods))) for q in questions if q.questionnaire == name and not q.practice]
        assert sorted(asked) == list(itertools.product(images, itertools.combinations(methods, size)))
    paired = [question for question in questions if question.questionnaire == "paired"]
    count = min(3, len(paired) // 2)
    assert (
        [q._replace(practice=True) for q in paired[-count:]] == questions[:count] == [q for q in paired if q.practice]
    )


def test_order_and_placement_are_random_and_reproducible():
    assert schedule(IMAGES, METHODS, 3, 7) == schedule(IMAGES, METHODS, 3, 7) != schedule(IMAGES, METHODS, 4, 7)
    everyone = [schedule(IMAGES, METHODS, 0, participant) for participant in range(100)]
    assert len(set(map(tuple, everyone))) == 100
    assert {questions[0].image for questions in everyone} == set(IMAGES)
    for name in ("paired", "ranking"):
        first = Counter(q.methods[0] for questions in everyone for q in questions if q.questionnaire == name)
        assert [first[method] / first.total() for method in METHODS] == pytest.approx([0.25] * 4, abs=0.04)


def test_the_file_holds_the_images_and_is_private(database, stimuli):
    for name, stimulus in stimuli.images.items():
        stored = database.stimuli.images[name]
        assert np.array_equal(stored.reference, stimulus.reference)
        assert np.array_equal(list(stored.patches.values()), list(stimulus.patches.values()))
    first = database.stimuli.images["tissue0"]
    assert list(first.circle) == [60, 55, 48]
    assert np.array_equal(first.exemplar, first.reference[23:87, 28:92])
    assert sys.platform == "win32" or database.path.stat().st_mode & 0o077 == 0


def test_commands_print_links_that_no_seed_predicts(small_folder, tmp_path, capsys):
    def links(*arguments):
        main(list(map(str, arguments)))
        return dict(line.split("\t") for line in capsys.readouterr().out.splitlines())

    first = links("create", small_folder, tmp_path / "a", "--participants", 2)
    second = links("create", small_folder, tmp_path / "b", "--participants", 3, "--url", "https://lab.example/study/")
    assert list(first) == ["organiser", "P001", "P002"]
    assert second["P003"].startswith("https://lab.example/study/p/")
    assert len({link[-32:] for link in [*first.values(), *second.values()]}) == 7
    invited = links("invite", tmp_path / "a")
    assert links("links", tmp_path / "a") == first | invited
    with Database(tmp_path / "a") as a, Database(tmp_path / "b") as b:
        assert [a.question(3, k) for k in range(1, 48)] == [b.question(3, k) for k in range(1, 48)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("create FOLDER STUDY", "exists already"),
        ("simulate FOLDER STUDY", "exists already"),
        ("export STUDY STUDY", "exists already"),
        ("create FOLDER NEW --participants 0", "between 1 and 2,000"),
        ("create FOLDER NEW --participants 1000000", "between 1 and 2,000"),
        ("create FOLDER NEW --seed -1", "--seed"),
        ("create FOLDER NEW --url lab.example", "--url: must be like"),
        ("create NEW NEW", "no folder references"),
        ("serve NEW", "is not a study"),
        ("serve STUDY --port 70000", "--port"),
        ("analyse", "invalid choice"),
    ],
)
def test_refused_commands_change_nothing(arguments, message, database, small_folder, tmp_path):
    places, before = (
        {"FOLDER": small_folder, "STUDY": database.path, "NEW": tmp_path / "new"},
        database.path.read_bytes(),
    )
    with pytest.raises(InputError, match=message):
        main([str(places.get(word, word)) for word in arguments.split()])
    assert (database.path.read_bytes(), list(tmp_path.iterdir())) == (before, [database.path])


def test_a_taken_port_is_named(database):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="cannot serve at"):
        main(["serve", str(database.path), "--port", str(taken.getsockname()[1])])


@pytest.mark.parametrize(
    ("change", "message"), [("user_version = 2", "schema version 2, newer"), ("application_id = 0", "not a study")]
)
def test_a_newer_or_foreign_database_is_refused_untouched(database, change, message):
    with closing(sqlite3.connect(database.path)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (1,)
        connection.execute(f"PRAGMA {change}")
    before = database.path.read_bytes()
    with pytest.raises(InputError, match=message):
        Database(database.path)
    assert database.path.read_bytes() == before


def test_a_truncated_database_is_named(database, tmp_path):
    (tmp_path / "cut").write_bytes(database.path.read_bytes()[:9000])
    with pytest.raises(OSError, match=r"cut: .*malformed"):
        Database(tmp_path / "cut")


def picture(shape, dtype=np.uint8):
    return lambda path: Image.fromarray(np.ones(shape, dtype)).save(path)


@pytest.mark.parametrize(
    ("path", "change", "message"),
    [
        ("candidates/gritty/tissue1.png", lambda path: path.unlink(), "nothing for the reference 'tissue1'"),
        ("candidates/gritty/tissue9.png", picture((64, 64)), "has 'tissue9', and references has not"),
        ("candidates/gritty/tissue1.png", picture((60, 64)), "would give their methods away"),
        ("candidates/gritty/tissue1.png", picture((64, 64), np.uint16), "one grey scale"),
        ("references/tissue1.jpg", picture((64, 64)), "'tissue1' twice"),
        ("references/tissue1.png", picture((90, 130)), "circle"),
        ("references/tissue1.png", picture((5000, 130)), "limit is 4096"),
        ("references/tissue1.png", lambda path: path.write_text("no image"), "cannot read"),
        ("regions.csv", lambda path: path.write_text("name,x,y,radius\ntissue0,60,60,50"), "tissue1"),
    ],
)
def test_a_faulty_folder_is_refused(small_folder, tmp_path, path, change, message):
    change(shutil.copytree(small_folder, tmp_path / "copy") / path)
    with pytest.raises(InputError, match=message):
        read_stimuli(tmp_path / "copy")


def test_images_in_decibels_share_one_grey_scale(tmp_path):
    for name, (low, high) in {"references": (-60, 0), "candidates/das": (-60, -20), "candidates/cf": (-40, 0)}.items():
        (tmp_path / name).mkdir(parents=True)
        np.save(tmp_path / name / "cyst.npy", np.linspace(low, high, 100).reshape(10, 10))
    cyst = read_stimuli(tmp_path).images["cyst"]
    ends = [(image.min(), image.max()) for image in (cyst.reference, cyst.patches["das"], cyst.patches["cf"])]
    assert (ends, cyst.circle) == ([(0, 255), (0, 170), (85, 255)], None)
