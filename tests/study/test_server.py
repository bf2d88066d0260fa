import csv
import io
import re
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest
from PIL import Image
from starlette.testclient import TestClient

from simfw.study.answer_table import read_csv
from simfw.study.database import Database, Design
from simfw.study.server import create_app

FORM = {"content-type": "application/x-www-form-urlencoded"}


@pytest.fixture
def client(database):
    with TestClient(create_app(database)) as client:
        yield client


@pytest.fixture
def link(client, database, background):
    """Of a participant who has filled in the form."""
    link = database.everyone()[0].link("")
    assert "Part 1 of 3" in client.post(link, data=background).text
    return link


def answer(number, values="1 0"):
    return {"question": number, "shown": time.time() - 2, "answer": values}


def test_a_whole_run_shows_the_right_pixels_and_gives_nothing_away(client, database, link, stimuli, tmp_path):
    given, sizes = [], set()
    for number in range(1, 27 + 16 + 4 + 1):
        page, question = client.get(link, params={"begin": number}), database.question(1, number)
        stimulus = stimuli.images[question.image]
        assert f"{number - 1} of 47 answered" in page.text
        assert ("Practice" in page.text) == (number <= 3)
        assert '<circle cx="{}" cy="{}" r="{}"'.format(*map(float, stimulus.circle)) in page.text
        pictures = [client.get(f"/p/{address}") for address in re.findall(r'<img src="(.*?)"', page.text)]
        expected = [stimulus.reference, *(stimulus.patches[method] for method in question.methods)]
        for picture, pixels in zip(pictures, expected, strict=True):
            assert np.array_equal(Image.open(io.BytesIO(picture.content)), pixels)
        sizes |= {(len(picture.content), str(picture.headers)) for picture in pictures[1:]}
        for response in (page, *pictures):
            sent = response.content + str(response.headers).encode()
            assert not [name for name in (*stimuli.methods, *stimuli.images) if name.encode() in sent]
        assert not re.search(r'(src|href)="(\w+:|/)', page.text)
        given.append({2: (number % 2, 1 - number % 2), 1: (number % 5 - 2,), 4: (2, 4, 1, 3)}[len(question.methods)])
        assert client.post(link, data=answer(number, given[-1]), follow_redirects=False).status_code == 303
    assert len(sizes) == 1
    assert "Thank you" in client.get(link).text
    responses = database.responses()
    assert [stored.values for stored in responses.answers] == given
    assert all(2 <= stored.seconds < 60 for stored in responses.answers)
    assert 0 <= time.time() - datetime.fromisoformat(responses.answers[-1].answered_at).timestamp() < 60
    (tmp_path / "answers.csv").write_bytes(client.get(database.organiser_link("") + "/answers.csv").content)
    assert read_csv(tmp_path / "answers.csv") == responses


def test_repeated_and_stale_posts_are_harmless(client, database, link, background):
    for form in (answer(1), answer(1), answer(2), answer(1, "0 1"), background | {"scans_per_week": "99"}):
        assert client.post(link, data=form).status_code == 200
    assert "3 of 27" in client.get(link).text
    assert client.get(link).headers["cache-control"] == "no-store"
    responses = database.responses()
    assert [(stored.number, stored.values) for stored in responses.answers] == [(1, (1, 0)), (2, (1, 0))]
    assert responses.participants["P001"][-2:] == (12, ("paired", "rating", "ranking"))


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("question=2&shown=1.8e9&answer=1+0", 409),
        ("question=2999&shown=1.8e9&answer=1+0", 409),
        ("question=0&shown=1.8e9&answer=1+0", 400),
        (f"question={10**30}&shown=1.8e9&answer=1+0", 400),
        ("question=1&shown=nan&answer=1+0", 400),
        ("question=1&shown=1.8e9&answer=1+1", 400),
        ("question=1&shown=1.8e9&answer=left", 400),
        ("question=1&shown=1.8e9", 400),
        ("question=1&question=2&shown=1.8e9&answer=1+0", 400),
        ("question=1&shown=1.8e9&answer=1+0&participant=2", 400),
        ("", 400),
        ("nonsense", 400),
        (b"\xff\xfe=1", 400),
        ("answer=" + "1" * 5000, 413),
        ([b"answer=", *[b"1" * 1000] * 1000], 413),
    ],
    ids=lambda value: str(value)[:50],
)
def test_malformed_posts_are_refused(client, database, link, body, status):
    assert client.post(link, content=iter(body) if isinstance(body, list) else body, headers=FORM).status_code == status
    assert database.responses().answers == []


def test_only_forms_in_their_turn_are_accepted(client, database, link):
    assert client.post(link, json=answer(1)).status_code == 415
    assert client.post(database.everyone()[1].link(""), data=answer(1)).status_code == 409
    database.save_answers(1, 1, [((1, 0), 1)] * 27)
    assert [client.post(link, data=answer(28, value)).status_code for value in ("3", "1 0", "-2")] == [400, 400, 200]
    database.save_answers(1, 29, [((0,), 1)] * 15)
    assert [client.post(link, data=answer(44, ranks)).status_code for ranks in ("1 1 2 3", "1 2 3")] == [400, 400]


def test_wrong_links_get_404_and_pages_hold_no_other_link(client, database, link):
    mine, *others = [person.token for person in database.everyone()]
    wrong = [
        "/", "/docs", "/openapi.json", "/p/", link[:-1], f"/p/{'0' * 32}", "/p/é", f"/p/{database.organiser_token}",
        f"/organiser/{mine}", f"/organiser/{mine}/answers.csv", "/organiser/é", "/static/server.py",
        f"/p/{'0' * 32}/patch/1/0.png", f"/p/{'0' * 32}/reference/0.png", f"{link}/answers.csv",
        f"{link}/patch/1/2.png", f"{link}/patch/{10**30}/0.png", f"{link}/reference/-1.png", f"{link}/reference/x.png",
    ]  # fmt: skip
    assert {address: client.get(address).status_code for address in wrong} == dict.fromkeys(wrong, 404)
    assert client.post(link[:-1], data=answer(1)).status_code == 404
    page = client.post(link, data=answer(1))
    assert not [token for token in (*others, database.organiser_token) if token in page.text]
    assert "Welcome" in client.get(f"/p/{others[0]}").text
    assert "1 / 27" in client.get(database.organiser_link("")).text


@pytest.mark.parametrize("typed", ['<b>vet</b> & "co"', "=1+2", "ärztin; 超音波, {{ 1 + 1 }}"])
def test_typed_text_stays_text(stimuli, tmp_path, background, typed):
    with Database.create(tmp_path / "study", stimuli, 1, Design(title=typed, aim=typed)) as database:
        client, link = TestClient(create_app(database)), database.everyone()[0].link("")
        form = background | {"specialization_detail": typed}
        refused = client.post(link, data=form | {"scans_per_week": "-1"})
        assert (refused.status_code, "scans per week" in refused.text) == (400, True)
        client.post(link, data=form)
        pages = [refused, client.post(link, data=answer(1)), client.get(database.organiser_link(""))]
        escaped = typed.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&#34;")
        assert [page.text.count(escaped) for page in pages] == [3, 2, 3]
        exported = client.get(database.organiser_link("") + "/answers.csv").content
    [row] = csv.DictReader(io.StringIO(exported.decode("utf-8-sig")))
    assert row["specialization_detail"] == ("'=1+2" if typed == "=1+2" else typed)
    (tmp_path / "answers.csv").write_bytes(exported)
    assert read_csv(tmp_path / "answers.csv").participants["P001"].specialization_detail == typed


def test_an_answer_that_cannot_be_saved_is_not_acknowledged(client, database, link, capsys):
    with closing(sqlite3.connect(database.path)) as connection:
        connection.execute("CREATE TRIGGER full BEFORE INSERT ON answers BEGIN SELECT raise(FAIL, 'disk is full'); END")
    assert client.post(link, data=answer(1), follow_redirects=False).status_code == 503
    assert "disk is full" in capsys.readouterr().err
    assert "0 of 47 answered" in client.get(link).text
