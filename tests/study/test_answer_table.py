import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simfw.parameters import InputError
from simfw.study.answer_table import read_csv, to_csv
from simfw.study.questions import Question
from simfw.study.responses import Answer, Participant, Responses
from simfw.study.simulated import simulate_study

TYPED = """participant,image,method,rating,rank,seconds,specialization
Åsa,liver,pixel,2,,1.5,Surgeon
Åsa,liver,patch,-1,,,
Åsa,liver,patch,,2,,
Åsa,liver,pixel,,1,,
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "answers.csv"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_csv(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        TYPED,
        "\ufeff" + TYPED.replace("\n", "\r\n"),
        TYPED.replace("Å", "A\u030a", 1).replace(",,", ",NA,"),
        TYPED.replace(",", ";").replace("1.5", "1,5"),
        TYPED.replace(",", "\t").replace("-1", "−1").replace("\t2\t", "\t2.0\t"),
        "Pilot study\n\n" + TYPED.replace(",", " , ").replace("participant", "Participant") + ",,,\n# the end\n",
        TYPED.replace("Åsa,liver,patch,,2", TYPED.splitlines()[0] + "\nÅsa,liver,patch,,2"),
    ],
)
def test_a_typed_table(read, text):
    assert read(text) == Responses(
        {"Åsa": Participant(specialization="surgeon")},
        [
            Answer("Åsa", Question("rating", "liver", ("pixel",)), (2,), seconds=1.5),
            Answer("Åsa", Question("rating", "liver", ("patch",)), (-1,)),
            Answer("Åsa", Question("ranking", "liver", ("patch", "pixel")), (2, 1)),
        ],
    )


def test_pwcmp_columns(read):
    [answer] = read("observer,session_id,scene,condition_A,condition_B,is_A_selected\nM1,1,hall,x,y,0").answers
    assert answer == Answer("M1", Question("paired", "hall", ("x", "y")), (0, 1))


@given(st.text("=+-@'\",;|# a1é", min_size=1, max_size=6).filter(lambda text: text == text.strip()))
def test_any_name_comes_back_and_none_is_a_formula(read, name):
    responses = Responses(
        {name: Participant(specialization_detail=name)},
        [Answer(name, Question("paired", name, (name, "other")), (1, 0), 1, "", 2.5)],
    )
    content = to_csv(responses)
    cell = list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))[1][0]
    assert cell[0] not in "=+-@" or cell[1:].isdigit()
    assert read(content) == responses


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2", "no header"),
        ("participant,method,score\nA,m,1", "needs the column image"),
        (TYPED.replace("seconds", "rating"), "column rating twice"),
        (TYPED.replace("pixel,2", "pixel,5"), "line 2: a rating must be"),
        (TYPED.replace("pixel,2", "pixel,1.5"), "line 2: rating is '1.5', not a whole number"),
        (TYPED.replace("pixel,2", "pixel,good"), "line 2: rating is 'good'"),
        (TYPED.replace("1.5", "1,5"), "line 2 has 8 values"),
        (TYPED.replace(",,2", ",,1"), "line 4: a ranking must use each rank"),
        (TYPED.replace("-1,", "-1,2"), "line 3: exactly one of"),
        (TYPED.replace("patch,-1", "Pixel,-1"), "line 3: the method 'Pixel' was 'pixel'"),
        (TYPED.replace("-1,,,", "-1,,,other"), "line 3: this participant's specialization"),
        (TYPED.replace("Åsa,liver,patch", ",liver,patch"), "line 3: participant is empty"),
        (TYPED.encode("cp1252"), "save it as CSV UTF-8"),
        ("participant,image,method,rating,format_version\nA,x,m,1,2", "version 2 is newer"),
        ("participant,image,method,rating,simulated\nA,x,m,1,1\nB,x,m,1,0", "mixes simulated"),
    ],
)
def test_a_faulty_table_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_simulated_answers_stay_marked_and_are_not_counted_twice(read, stimuli, tmp_path):
    with simulate_study(tmp_path / "study", stimuli, 2) as database:
        content = to_csv(database.responses())
        assert read(content) == database.responses()
        assert read(content).simulated
        with pytest.raises(InputError, match="create another study for people"):
            database.invite(1)
    with pytest.raises(InputError, match="repeats the answer"):
        read(content + content[3:])
