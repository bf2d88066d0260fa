import http.client
import re
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlencode

import numpy as np
import pytest

from simfw.study.database import Database


@pytest.mark.slow
def test_fifty_participants_lose_nothing_when_the_server_is_killed(stimuli, serve, background, tmp_path):
    path, acknowledged, stop = tmp_path / "study.sqlite", {}, threading.Event()
    with Database.create(path, stimuli, 50) as database:
        people = database.everyone()
    server, address = serve(path)
    port = int(address.rpartition(":")[2])

    def take_part(person):
        """After a failure it sends the same answer again, as Reload does."""
        link, random = person.link(""), np.random.default_rng(person.participant)
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)

        def send(method, form=None):
            while not stop.is_set():
                try:
                    headers = {"Content-Type": "application/x-www-form-urlencoded"}
                    connection.request(method, link, form and urlencode(form).encode(), headers)
                    response = connection.getresponse()
                    return response.status, response.read().decode()
                except (OSError, http.client.HTTPException):
                    connection.close()
                    time.sleep(0.2)
            raise TimeoutError

        with closing(connection):
            assert send("POST", background)[0] == 303
            for number in range(1, 48):
                assert re.search(r"(\d+) of 47 answered", send("GET")[1])[1] == str(number - 1)
                values = random.permutation(2) if number <= 27 else random.integers(-2, 3, 1)
                values = tuple(values if number <= 43 else 1 + random.permutation(4))
                form = {"question": number, "shown": time.time(), "answer": " ".join(map(str, values))}
                assert send("POST", form)[0] == 303
                acknowledged[person.name, number] = values

    def stored(file):
        with Database(file) as database:
            return [((answer.participant, answer.number), answer.values) for answer in database.responses().answers]

    with ThreadPoolExecutor(50) as pool:
        runs = [pool.submit(take_part, person) for person in people]
        try:
            for count in (300, 1100, 1900):
                while len(acknowledged) < count and not all(run.done() for run in runs):
                    time.sleep(0.005)
                server.kill()
                server.wait()
                # Recovery is left to the next server, so look at a copy.
                (copy := tmp_path / str(count)).mkdir()
                for file in tmp_path.glob("study.sqlite*"):
                    shutil.copy(file, copy)
                before = dict(acknowledged)
                assert count <= len(before) < 50 * 47
                assert before.items() <= set(stored(copy / path.name))
                server, _ = serve(path, port)
            for run in runs:
                run.result(timeout=120)
        finally:
            stop.set()
    assert len(acknowledged) == 50 * 47
    assert sorted(stored(path)) == sorted(acknowledged.items())
